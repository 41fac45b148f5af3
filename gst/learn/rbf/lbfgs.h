/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Minimising a smooth function by limited-memory BFGS (Nocedal, 1980). */
#pragma once

#include <glib.h>

typedef struct NbObjective {
    gsize n;
    /* Returns the value at x[n], and fills gradient[n]. */
    double (*evaluate)(const double *x, double *gradient, gpointer data);
    /* Multiplies a vector, in place, by a guess at the inverse of the Hessian. */
    void (*precondition)(double *vector, gpointer data);
    gpointer data;
} NbObjective;

/* Moves x[n] downhill until several steps in a row gain under `tolerance` of the value. */
void nb_minimise(const NbObjective *objective, double *x, guint max_steps, double tolerance);
