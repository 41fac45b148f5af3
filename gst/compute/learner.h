/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `learned` split of one stream.
 *
 * Each device is modelled as time = latency + work / rate, and shares are set so that all finish
 * together. The model cannot see devices slow each other down, so now and then a few jobs run with
 * one device more, or one fewer, and whichever way gives faster jobs stays.
 *
 * Like the deal, it has no clock or lock of its own. All zero is a learner that knows nothing. */
#pragma once

#include "compute/split.h"

#define NB_COMPARED_JOBS 5

typedef struct NbPace {
    guint n_timed;
    double work, seconds; /* Recent means: the model always passes through this point. */
    double latency;
    gboolean benched;
    guint64 next_trial; /* In jobs. */
    guint back_off;
} NbPace;

/* The seconds per work of the last few jobs. */
typedef struct NbRecord {
    double costs[NB_COMPARED_JOBS];
    guint n_jobs;
} NbRecord;

typedef struct NbLearner {
    NbPace paces[NB_MAX_DEVICES];
    guint present;
    guint64 n_jobs;
    NbRecord usual, trial;
    gboolean trying;
    guint tried; /* The device that the trial moves on or off the bench. */
} NbLearner;

/* Divides a fresh deal, and gives the seconds that the job should take; 0 if that is not known. */
NB_API double nb_learner_deal(NbLearner *learner, NbDeal *deal);

/* Learns from the same deal, once the job has taken `seconds`. */
NB_API void nb_learner_observe(NbLearner *learner, const NbDeal *deal, double seconds);
