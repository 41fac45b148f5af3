/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model as the kernels see it, and the sheet of rows that they work in.
 *
 * The model is one block of memory that starts with an NbScoring. A sheet has a column for each
 * sample, so that neighbouring lanes and work items touch neighbouring memory. */
#pragma once

#include "kernels/formulas/dialect.h"

/* The matrix's rows, the centres and the weights are interleaved in bundles of this many. */
#define NB_BUNDLE 8

/* Results come first, so that a device sends them back in one piece. */
enum {
    NB_ROW_LABEL,
    NB_ROW_CONFIDENCE,
    NB_ROW_DISTANCE,
    NB_ROW_CLASSES, /* [class]: logits, and in the end probabilities. */
};

enum {
    NB_LOGITS_MIXTURE,
    NB_LOGITS_PAIRS,
    NB_LOGITS_VOTES,
    NB_LOGITS_DENSE,
    NB_LOGITS_NONE, /* One class, and a memory in place of centres: see nearest.h. */
};

typedef struct NbScoring {
    int logits;
    int n_features, n_axes, n_classes;
    int n_matrix_rows; /* Whole bundles; 0 for the identity. */
    int n_mixture_axes;
    int n_groups, n_outputs; /* Centres are summed in groups, side by side on a device. */
    float sharpness;
    float exponent; /* -gamma, in base 2. */

    /* Arrays, as offsets in words from the start of this struct. */
    int standard;        /* [feature][offset, scale] */
    int matrix;          /* [bundle][feature][row] */
    int matrix_starts;   /* int [row]: its first feature that counts */
    int first_gaussians; /* int [class + 1] */
    int gaussians;       /* [gaussian][log weight, then mean and inverse deviation by axis] */
    int class_bias;      /* [class] */
    int first_groups;    /* int [class + 1] */
    int first_bundles;   /* int [group + 1] */
    int centres;         /* [bundle][axis][centre] */
    int weights;         /* [bundle][output][centre] */
    int decisions;       /* [pair][bias, slope, intercept], or if dense [class][bias, 0, 0] */
    int tie_breaks;      /* [class]: under one vote, and larger for the class that wins a tie */

    /* Rows of the sheet. */
    int row_standard, row_axes, row_gaussians, row_distances, row_partials, row_votes;
    int n_rows;
} NbScoring;

NB_INLINE const NB_GLOBAL float *nb_floats(const NB_GLOBAL NbScoring *model, int offset)
{
    return (const NB_GLOBAL float *)model + offset;
}

NB_INLINE const NB_GLOBAL int *nb_ints(const NB_GLOBAL NbScoring *model, int offset)
{
    return (const NB_GLOBAL int *)model + offset;
}
