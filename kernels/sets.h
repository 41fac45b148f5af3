/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of feature sets. */
#pragma once

#include "kernels/api.h"
#include "kernels/formulas/sums.h"

typedef struct NbSetInfo {
    const char *name;
    unsigned n_features;
    bool per_block; /* Otherwise once a sample. */
    NbPass pass;
    int n_sums; /* How many of that pass's sums it needs. */
} NbSetInfo;

NB_API extern const NbSetInfo nb_sets[NB_N_SETS];

/* Lays out the sums and features of a recipe with a bit for each of its `sets`. */
NB_API NbMeasuring nb_measuring(unsigned sets, int block_columns, int block_rows);
