/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Who does which items of one job. Each item is claimed exactly once.
 *
 * Pure bookkeeping: the caller brings the lock and the clock, so that tests can simulate both.
 * Device 0 is the CPU. Times count from the start of the job. */
#pragma once

#include "compute/range.h"
#include "engine/engine.h"

typedef struct NbHand {
    gboolean present;
    NbRange span;    /* Its own, but not yet claimed. */
    NbRange claimed; /* In progress. */
    guint chunk;     /* The most that it claims at once. */
    guint unit;      /* The items that keep all its threads busy. */
    /* The items a second that it should do. If not 0, it claims its span by halves, and takes over
     * from other such devices, or they from it. */
    double pace;
    double claimed_at;

    /* How it has gone. */
    double work_given, work_done, finished_at;

    /* While `two-phase` learns. */
    guint n_timed;
    double rate;
    gboolean steady;
} NbHand;

typedef struct NbDeal {
    guint n_items;
    const double *work;
    guint n_hands;
    NbHand hands[NB_MAX_DEVICES];
    gboolean learning;
    guint n_taken; /* While learning, from the front. */
} NbDeal;

/* `present` has a bit for each device that can take part, and at least one. */
NB_API void nb_deal_init(NbDeal *deal, guint n_items, const double *work, guint present,
                         guint n_threads);

/* Gives each present device a contiguous span, in proportion to shares[device]. */
NB_API void nb_deal_by_shares(NbDeal *deal, const double *shares);

/* After that: gives an item to each of these devices that has none, while others can spare one. */
void nb_deal_insist(NbDeal *deal, guint devices);

/* Starts the published two-phase method. */
NB_API void nb_deal_two_phase(NbDeal *deal);

/* FALSE once the device has nothing more to do in this job. */
NB_API gboolean nb_deal_claim(NbDeal *deal, guint device, double now, NbRange *range);
NB_API void nb_deal_finish(NbDeal *deal, guint device, double now);

/* Takes away what a device has not claimed, or what it has claimed and will never finish. */
NB_API NbRange nb_deal_take_span(NbDeal *deal, guint device);
NB_API NbRange nb_deal_take_claim(NbDeal *deal, guint device);

/* Takes away whatever is left of the learning phase, when no device is left to learn. */
NB_API NbRange nb_deal_take_rest(NbDeal *deal);
