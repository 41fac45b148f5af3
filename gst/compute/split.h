/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who does which items of one job. Each item is claimed exactly once.
 *
 * Pure bookkeeping: the caller brings the lock and the clock, so that tests can simulate both.
 * Device 0 is the CPU. Times count from the start of the job. */
#pragma once

#include "compute/device.h"
#include "compute/pool.h"

/* work[i] is all the work before item i. */
static inline double nb_range_work(const double *work, NbRange range)
{
    return work[range.first + range.count] - work[range.first];
}

typedef struct NbAssignment {
    gboolean present;
    NbRange span;    /* Its own, but not yet claimed. */
    NbRange claimed; /* In progress. */
    guint chunk;     /* The most that it claims at once. */
    guint unit;      /* The items that keep all its threads busy. */
    /* The items a second that it should do. If not 0, it claims its span by halves, and takes over
     * from other such devices, or they from it. */
    double speed;
    double claimed_at;

    /* How it has gone. */
    double work_given, work_done, finished_at;

    /* While `two-phase` learns. */
    guint n_timed;
    double rate;
    gboolean steady;
} NbAssignment;

typedef struct NbSplit {
    guint n_items;
    const double *work;
    guint n_threads;
    /* The fewest items that make a claim worth its fixed cost; 1 if it has none. */
    guint least_run;
    guint n_devices;
    NbAssignment assignments[NB_MAX_DEVICES];
    gboolean learning;
    guint n_taken; /* While learning, from the front. */
} NbSplit;

/* `present` has a bit for each device that can take part, and at least one. */
NB_API void nb_split_init(NbSplit *split, guint n_items, const double *work, guint present,
                          guint n_threads);

/* Gives each present device a contiguous span, in proportion to shares[device]. */
NB_API void nb_split_by_shares(NbSplit *split, const double *shares);

/* After that: gives an item to each of these devices that has none, while others can spare one. */
void nb_split_ensure_work(NbSplit *split, guint devices);

/* Starts the published two-phase method. */
NB_API void nb_split_two_phase(NbSplit *split);

/* FALSE once the device has nothing more to do in this job. */
NB_API gboolean nb_split_claim(NbSplit *split, guint device, double now, NbRange *range);
NB_API void nb_split_finish(NbSplit *split, guint device, double now);

/* Takes away what a device has not claimed, or what it has claimed and will never finish. */
NB_API NbRange nb_split_take_span(NbSplit *split, guint device);
NB_API NbRange nb_split_take_claim(NbSplit *split, guint device);

/* Takes away whatever is left of the learning phase, when no device is left to learn. */
NB_API NbRange nb_split_take_rest(NbSplit *split);
