/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of fitting on the CPU, as a table for each instruction set. */
#pragma once

#include <glib.h>

/* The loops of SMO take whole multiples of this many entries. */
#define NB_LOOP_STEP 8

/* A run of SMO's samples. The last two arrays hold 0 where beta can move that way, and else minus
 * infinity. */
typedef struct NbSmoRun {
    guint first, n; /* `first` is only added to the index that is chosen. */
    float *slack;   /* y - f */
    const float *can_rise, *can_fall;
} NbSmoRun;

/* The greatest value so far, and the first index that has it. */
typedef struct NbChoice {
    float value;
    guint index;
} NbChoice;

typedef struct NbLoops {
    /* Turns products into squared distances. */
    void (*distances)(float *products, float norm, const float *norms, gsize n);
    /* out = exp(-gamma * distances), in place or not. */
    void (*gaussians)(float *out, const float *distances, float gamma, gsize n);
    void (*add_scaled)(float *sums, const float *terms, float factor, gsize n);
    /* Adds (term - origin)^2 to each sum. */
    void (*add_squares)(float *sums, const float *terms, float origin, gsize n);
    /* Moves `step` from one sample's beta to another's, given their rows of the matrix, and looks
     * for the greatest slack that can rise. */
    void (*smo_move)(const NbSmoRun *run, const float *to, const float *from, float step,
                     NbChoice *riser);
    /* Looks for the partner with which the riser, given its row and slack, gains most. Returns
     * the greatest difference in slack. */
    float (*smo_partner)(const NbSmoRun *run, const float *row, float slack, NbChoice *partner);
} NbLoops;

/* The least that 2 - 2K counts for, as between equal samples. */
#define NB_SMO_LEAST_CURVATURE 1e-7F

extern const NbLoops nb_loops_baseline, nb_loops_avx2;

/* The best table that nb_cpu_level() allows. All give the same bits. */
const NbLoops *nb_loops(void);
