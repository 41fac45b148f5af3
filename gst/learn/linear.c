/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear algebra that fitting needs. */
#include "learn/linear.h"

#include "kernels/kernels.h"
#include "kernels/short.h"

#include <math.h>
#include <string.h>

#define POWER_ROUNDS 24

void nb_invert_cholesky(double *covariance, guint n)
{
    g_autofree double *lower = g_new0(double, (gsize)n *n);

    for (gsize i = 0; i < n; i++) {
        for (gsize j = 0; j <= i; j++) {
            double rest = covariance[i * n + j];

            for (gsize k = 0; k < j; k++)
                rest -= lower[i * n + k] * lower[j * n + k];
            /* Rounding may eat a small pivot. */
            lower[i * n + j] =
                j < i ? rest / lower[j * n + j] : sqrt(MAX(rest, 1e-7 * covariance[i * n + i]));
        }
    }
    memset(covariance, 0, (gsize)n * n * sizeof(double));
    for (gsize i = 0; i < n; i++) {
        double *row = covariance + i * n;

        row[i] = 1;
        for (gsize k = 0; k < i; k++) {
            for (gsize j = 0; j <= k; j++)
                row[j] -= lower[i * n + k] * covariance[k * n + j];
        }
        for (gsize j = 0; j <= i; j++)
            row[j] /= lower[i * n + i];
    }
}

/* Returns the length that it had. */
static float normalise(float *row, guint width)
{
    double squares = 0;

    for (guint f = 0; f < width; f++)
        squares += (double)row[f] * row[f];
    const double length = sqrt(squares);

    for (guint f = 0; f < width && length > 0; f++)
        row[f] = (float)(row[f] / length);
    return (float)length;
}

/* FALSE if nothing but rounding is left of the row. */
static gboolean orthonormalise_row(float *rows, gsize i, guint width)
{
    float *row = rows + i * width;

    normalise(row, width);
    /* The second pass removes what rounding left of the first. */
    for (int pass = 0; pass < 2; pass++) {
        for (gsize j = 0; j < i; j++)
            nb_add_scaled(row, -nb_dot(row, rows + j * width, width), rows + j * width, width);
        if (!(normalise(row, width) > 1e-5F))
            return FALSE;
    }
    return TRUE;
}

/* Makes row i the unit vector of which the rows before hold least. */
static void restart_row(float *rows, gsize i, guint width)
{
    float *row = rows + i * width;

    memset(row, 0, width * sizeof(float));
    for (gsize j = 0; j < i; j++) {
        for (guint f = 0; f < width; f++)
            row[f] -= rows[j * width + f] * rows[j * width + f];
    }
    const guint freest = nb_argmax(row, width);

    memset(row, 0, width * sizeof(float));
    row[freest] = 1;
}

void nb_orthonormalise(float *rows, guint first, guint end, guint width)
{
    for (guint i = first; i < end; i++) {
        if (!orthonormalise_row(rows, i, width)) {
            restart_row(rows, i, width);
            orthonormalise_row(rows, i, width);
        }
    }
}

void nb_leading_directions(const float *matrix, float *rows, guint first, guint end, guint width)
{
    float *own = rows + (gsize)first * width;
    g_autofree float *product = nb_floats_new(end - first, width);
    float trace = 1e-20F;

    for (gsize f = 0; f < width; f++)
        trace += matrix[f * width + f];
    nb_orthonormalise(rows, first, end, width);
    for (int round = 0; round < POWER_ROUNDS; round++) {
        nb_multiply(nb_by_rows(own, width), nb_by_rows(matrix, width), end - first, width, width,
                    product);
        /* A little of each row stays, so that it survives where the matrix has no rank left. */
        nb_add_scaled(own, 1e4F / trace, product, (gsize)(end - first) * width);
        nb_orthonormalise(rows, first, end, width);
    }
}

/* Givens rotations. */
void nb_make_trapezoidal(float *rows, guint n, guint width)
{
    for (gsize i = 0; i < n; i++) {
        float *pivot = rows + i * width;

        for (float *row = pivot + width; row < rows + (gsize)n * width; row += width) {
            if (row[i] == 0)
                continue;
            const double length = hypot(pivot[i], row[i]);
            const double cosine = pivot[i] / length, sine = row[i] / length;

            for (gsize f = i; f < width; f++) {
                const double a = pivot[f], b = row[f];

                pivot[f] = (float)(cosine * a + sine * b);
                row[f] = (float)(cosine * b - sine * a);
            }
            row[i] = 0;
        }
    }
}

/* The kernel's panels, one after the other. The last is filled up with zeros. */
static float *pack_panels(NbFactor right, gsize inner, gsize width)
{
    float *panels = nb_floats_new(inner, width + NB_PRODUCT_COLUMNS - 1);

    for (gsize first = 0; first < width; first += NB_PRODUCT_COLUMNS) {
        const gsize n_columns = MIN(width - first, NB_PRODUCT_COLUMNS);

        for (gsize k = 0; k < inner; k++) {
            for (gsize j = 0; j < n_columns; j++)
                panels[first * inner + k * NB_PRODUCT_COLUMNS + j] =
                    right.values[k * right.down + (first + j) * right.across];
        }
    }
    return panels;
}

void nb_multiply(NbFactor left, NbFactor right, gsize n, gsize inner, gsize width, float *product)
{
    const NbKernels *kernels = nb_kernels();
    g_autofree float *panels = pack_panels(right, inner, width);

    for (gsize row = 0; row < n; row += NB_PRODUCT_ROWS) {
        const gsize n_rows = MIN(n - row, NB_PRODUCT_ROWS);
        const float *rows[NB_PRODUCT_ROWS];
        float block[NB_PRODUCT_ROWS][NB_PRODUCT_COLUMNS];

        for (gsize i = 0; i < NB_PRODUCT_ROWS; i++)
            rows[i] = left.values + (row + MIN(i, n_rows - 1)) * left.down;
        for (gsize first = 0; first < width; first += NB_PRODUCT_COLUMNS) {
            kernels->multiply(rows, left.across, panels + first * inner, inner, block);
            for (gsize i = 0; i < n_rows; i++)
                memcpy(product + (row + i) * width + first, block[i],
                       MIN(width - first, NB_PRODUCT_COLUMNS) * sizeof(float));
        }
    }
}
