/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `learned` split of one stream.
 *
 * Each device is modelled as time = latency + work / rate, and shares are set so that all finish
 * together. The model cannot see devices slow each other down, so now and then a few jobs run with
 * one device more, or one fewer, and whichever way gives faster jobs stays. Where the load
 * varies, only the heavy jobs judge that.
 *
 * Like the split, it has no clock or lock of its own. All zero is a learner that knows nothing. */
#pragma once

#include "compute/split.h"

#define NB_COMPARED_JOBS 5

typedef struct NbDeviceTiming {
    guint n_timed;
    double work, seconds; /* Recent means: the model always passes through this point. */
    double latency;
    gboolean sidelined; /* It gets no work until a trial shows that it helps. */
    guint64 next_trial; /* In jobs. */
    guint back_off;
} NbDeviceTiming;

/* The seconds per work of the last few jobs. */
typedef struct NbRecentCosts {
    double costs[NB_COMPARED_JOBS];
    guint n_jobs;
} NbRecentCosts;

typedef struct NbLearner {
    NbDeviceTiming timings[NB_MAX_DEVICES];
    guint present;
    guint64 n_jobs;    /* But for the light ones. */
    double peak_work;  /* Of recent jobs. */
    gboolean is_light; /* The current job is far below that. */
    NbRecentCosts usual, trial;
    guint trying; /* During a trial, a bit for each device that it runs on. */
    guint tried;  /* The device that the trial takes in or leaves out. */
} NbLearner;

/* Divides a fresh split, and gives the seconds that the job should take; 0 if that is not known. */
NB_API double nb_learner_split(NbLearner *learner, NbSplit *split);

/* Learns from the same split, once the job has taken `seconds`. */
NB_API void nb_learner_observe(NbLearner *learner, const NbSplit *split, double seconds);
