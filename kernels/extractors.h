/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of extractors, which users know as feature sets. An extractor takes the integer sums
 * of a pass over the pixels, and its formula in formulas/features.h turns them into features. */
#pragma once

#include "kernels/api.h"
#include "kernels/formulas/sums.h"

/* On the CPU, a pass is the entry of NbKernels at its NbPass. On OpenCL it is the kernel of its
 * name in opencl/measure.cl. */
typedef struct NbPassInfo {
    const char *name;
    int n_sums;               /* Of a block. */
    double seconds_per_pixel; /* Roughly, on one AVX2 thread. */
    int items_per_cell;       /* On a GPU; 0 takes a whole work group for each block. */
} NbPassInfo;

typedef struct NbExtractor {
    const char *name;
    int n_features; /* A network brings its own number. */
    bool per_block; /* Otherwise once a sample. */
    NbPass pass;    /* NB_N_PASSES if it needs no sums. */
    int margin;     /* The rings of tiles around a sample that it reaches. */
} NbExtractor;

NB_API extern const NbPassInfo nb_passes[NB_N_PASSES];
NB_API extern const NbExtractor nb_extractors[NB_N_SETS];

/* Lays out the sums and features of extractors[set], of which those not in use are NULL. */
NB_API NbMeasuring nb_measuring(const NbExtractor *const *extractors, int block_columns,
                                int block_rows);
