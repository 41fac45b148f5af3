/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and an OpenCL device both know of the training kernels. Every field has 32 bits. */
#pragma once

/* The work items of every group. */
#define NB_TRAIN_GROUP 256
/* A group makes a square of the matrix with this side, from so many features at a time. */
#define NB_MATRIX_TILE 128
#define NB_MATRIX_DEPTH 8
/* A group makes so many entries of a product. */
#define NB_PRODUCT_WIDTH 32

/* Entries of the matrix under exp() of this are 0. */
#define NB_LEAST_EXPONENT (-40.0F)

/* Where a pair's samples are. */
typedef struct NbPairPlace {
    unsigned first_start, second_start; /* Of its two classes, among the rows of the matrix. */
    unsigned n_first, n;
    unsigned offset; /* In the arrays that hold all pairs. */
} NbPairPlace;

/* The arrays of an ascent, in the order in which they lie in one allocation. */
enum {
    NB_ARRAY_BOX,
    NB_ARRAY_BETA,
    NB_ARRAY_F,
    NB_ARRAY_OLD_BETA,
    NB_ARRAY_OLD_F,
    NB_ARRAY_TRIAL,
    NB_ARRAY_TRIAL_F,
    NB_N_ARRAYS,
};

typedef struct NbAscentState {
    float age;        /* Grows by about a half each step since the momentum restarted. */
    float curvature;  /* The step is the gradient over this. */
    float multiplier; /* Of the constraint that beta sums to 0. */
    float bias;
    unsigned n_steps;
    unsigned n_listed; /* On a device: the entries of the trial that are not 0. */
    unsigned converged;
} NbAscentState;

static inline NbAscentState nb_ascent_start(unsigned n)
{
    const NbAscentState state = {1, (float)n / 16, 0, 0, 0, 0, 0};

    return state;
}

/* The row of the matrix that is a pair's sample i. */
static inline unsigned nb_pair_row(const NbPairPlace *place, unsigned i)
{
    return i < place->n_first ? place->first_start + i : place->second_start + i - place->n_first;
}
