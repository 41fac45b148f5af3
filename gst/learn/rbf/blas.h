/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The few routines of BLAS that fitting needs. The program that links rbf provides them.
 *
 * Each runs on its caller's thread alone, so results do not depend on the number of threads. All
 * matrices lie row by row, without gaps. */
#pragma once

#include "base/error.h"

/* How many threads may be inside the library at once. */
#define NB_BLAS_MAX_THREADS 48
/* The address space that the library takes for each of them. */
#define NB_BLAS_THREAD_BYTES (G_GUINT64_CONSTANT(128) << 20)

/* To be called before the program starts any thread. */
void nb_blas_set_environment(void);
/* Must succeed before anything below is called. Any thread may call it, any number of times. */
gboolean nb_blas_load(GError **error);

typedef enum NbProduct {
    NB_A_B,  /* a is [row][inner], b is [inner][column] */
    NB_A_BT, /* a is [row][inner], b is [column][inner] */
    NB_AT_B, /* a is [inner][row], b is [inner][column] */
} NbProduct;

/* out[row][column] = the product + keep * out. */
void nb_blas_multiply(NbProduct product, guint n_rows, guint n_columns, guint n_inner,
                      const float *a, const float *b, float keep, float *out);

/* Adds a^T a, of a[row][side], to the lower half of out[side][side]. */
void nb_blas_add_gram(guint n_rows, guint side, const double *a, double *out);

/* Replaces the lower half of a symmetric matrix by its Cholesky factor; FALSE if it has none. */
gboolean nb_blas_factor(guint side, double *matrix);

/* Multiplies each of vectors[vector][side] by the inverse of the matrix that was factored. */
void nb_blas_solve(guint side, const double *factor, guint n_vectors, double *vectors);
