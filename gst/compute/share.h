/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A range of items that several threads claim from until it is done. */
#pragma once

#include "compute/job.h"
#include "kernels/cpu.h"

/* Claims count whole items up to `first_sliced`, and from there on slices. */
typedef struct NbShare {
    NbJob *job;
    gsize n_threads, most_chunk;
    gsize long_chunk, first_short, first_sliced, end;
    _Alignas(NB_CACHE_LINE) atomic_size_t next;
} NbShare;

/* `all_awake` says that none of the threads has to be woken first. */
void nb_share_init(NbShare *share, NbJob *job, NbRange range, guint n_threads, gboolean all_awake);

/* Returns when nothing is left to claim; other threads may still be at their last claims. */
void nb_share_work(NbShare *share);
