/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each thread's working memory, which grows to fit and goes when the thread ends. */
#pragma once

#include <glib.h>

typedef enum NbScratch {
    NB_SCRATCH_PIXELS,
    NB_SCRATCH_CELLS,
    NB_SCRATCH_TOTALS,
    NB_SCRATCH_SUMS,
    NB_SCRATCH_FEATURES,
    NB_SCRATCH_SHEET,
    NB_N_SCRATCHES,
} NbScratch;

/* Aligned to a cache line, and valid until this thread asks for the same one again. It holds zeros
 * or whatever this thread last left there. */
gpointer nb_scratch(NbScratch which, gsize size);
