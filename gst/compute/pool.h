/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one parallel loop, on the process's CPU threads. */
#pragma once

#include "compute/thread.h"

typedef struct NbRange {
    guint first, count;
} NbRange;

/* Independent items. */
typedef struct NbLoop {
    void (*run)(struct NbLoop *loop, guint first, guint count);
    /* Threads share the last items by slices, if `n_slices` is more than 1. */
    void (*run_slice)(struct NbLoop *loop, guint item, guint slice);
    guint n_slices;
    guint least_chunk; /* The fewest items that a thread should take at once; at least 1. */
    /* Set if neighbouring items share work, so that each thread should take one range of equal
     * cost. work[i] is the cost of all items before i. */
    const double *work;
} NbLoop;

/* Runs each of these items once, on the calling thread and up to `n_threads` - 1 others, and
 * returns when all are done. One thread would take about `seconds`. Any number of threads may be in
 * here at once, and share `n_cores`. */
NB_API void nb_pool_run(NbLoop *loop, NbRange range, double seconds, guint n_threads,
                        guint n_cores);

typedef void (*NbItemFunc)(gsize item, gpointer data);

/* The same for long items, which are begun one by one, in order. */
NB_API void nb_parallel_for(gsize n_items, guint n_threads, NbItemFunc func, gpointer data);
