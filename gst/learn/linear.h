/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear algebra that fitting needs, and its random numbers. Matrices are stored row by row. */
#pragma once

#include "kernels/api.h"

#include <glib.h>

/* Replaces a positive definite covariance[n][n], of which the lower half is read, by the lower
 * triangular W for which W * covariance * W' is the identity. */
void nb_invert_cholesky(double *covariance, guint n);

/* Makes rows[first..end) of `width` orthonormal, among themselves and to those before. A row that
 * depends on earlier ones is replaced by a unit vector that does not. `end` is at most `width`. */
void nb_orthonormalise(float *rows, guint first, guint end, guint width);

/* Turns rows[first..end), which start as guesses, into the leading eigenvectors of the positive
 * semi-definite matrix[width][width] among the directions orthogonal to the rows before. */
void nb_leading_directions(const float *matrix, float *rows, guint first, guint end, guint width);

/* Rotates rows[n][width] among themselves until row i starts with at least i zeros. The length of
 * their product with any vector stays the same. */
void nb_make_trapezoidal(float *rows, guint n, guint width);

/* A view of a matrix, whose entry (i, j) is values[i * down + j * across]. */
typedef struct NbFactor {
    const float *values;
    gsize down, across;
} NbFactor;

/* Of values[][width], as they lie and transposed. */
static inline NbFactor nb_by_rows(const float *values, gsize width)
{
    return (NbFactor){values, width, 1};
}

static inline NbFactor nb_by_columns(const float *values, gsize width)
{
    return (NbFactor){values, 1, width};
}

/* product[n][width] = left[n][inner] * right[inner][width], with the same bits on every processor.
 * The product overlaps neither. */
NB_API void nb_multiply(NbFactor left, NbFactor right, gsize n, gsize inner, gsize width,
                        float *product);

/* So many rows at a time make a product fast, and stay in cache. */
#define NB_BATCH_ROWS 256

/* A generator that depends on all of the seed's bits. */
static inline GRand *nb_rand_new(guint64 seed)
{
    return g_rand_new_with_seed_array((const guint32[]){(guint32)seed, seed >> 32}, 2);
}

/* A zeroed matrix. */
static inline float *nb_floats_new(gsize rows, gsize columns)
{
    return g_malloc0_n(MAX(rows, 1), MAX(columns, 1) * sizeof(float));
}
