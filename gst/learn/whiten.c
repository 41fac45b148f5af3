/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whitening within classes, and discriminant directions. */
#include "learn/whiten.h"

#include "kernels/short.h"
#include "learn/linear.h"

#include <math.h>
#include <string.h>

/* Parts of a feature's size: the deviation that a constant is given, so that novelty notices when
 * it changes, and the least for any other, so that rounding is not magnified. */
#define CONSTANT_DEVIATION 1e-2
#define LEAST_DEVIATION 1e-5
/* Parts of a feature's whole variance that are added to that within classes: always, and
 * divided by the number of rows. */
#define VARIANCE_FLOOR 1e-4
#define VARIANCE_FLOOR_ROWS 0.5
/* Correlations shrink as if this many rows a feature had shown none. */
#define SHRINKAGE_ROWS 0.5
#define MAX_SCATTER_ROWS 20000

void nb_standardise_rows(NbModel *model, const NbSamples *rows, guint8 *varies)
{
    const guint width = rows->width;
    g_autofree double *mean = g_new(double, width);
    g_autofree double *variance = g_new(double, width);

    nb_moments(rows->values, rows->at, rows->n, width, mean, variance);
    model->n_features = model->n_axes = width;
    model->offset = g_renew(float, model->offset, width);
    model->scale = g_renew(float, model->scale, width);
    for (guint f = 0; f < width; f++) {
        const double size = fabs(mean[f]);
        const gboolean is_constant = variance[f] < 1e-60;

        model->offset[f] = (float)mean[f];
        model->scale[f] =
            (float)(1 / (is_constant ? CONSTANT_DEVIATION * MAX(size, 1)
                                     : MAX(sqrt(variance[f]), LEAST_DEVIATION * size)));
        if (varies)
            varies[f] = !is_constant;
    }
}

static void find_class_means(NbWhitened *w)
{
    const NbSamples *rows = w->rows;
    g_autofree double *mean = g_new(double, w->width);
    g_autofree double *variance = g_new(double, w->width);

    for (gsize c = 0; c < rows->n_classes; c++) {
        nb_moments(w->points + rows->starts[c] * w->width, NULL, nb_samples_count(rows, c),
                   w->width, mean, variance);
        for (guint f = 0; f < w->width; f++)
            w->means[c * w->width + f] = (float)mean[f];
    }
}

/* The mean of r * r', for r a point less its class's mean, by the cost factors. With `by_length`
 * each is also weighted by |r|^2, which gives fourth moments. */
static double *find_scatter(const NbWhitened *w, gboolean by_length)
{
    const gsize width = w->width, n = MIN(w->rows->n, MAX_SCATTER_ROWS);
    double *scatter = g_new0(double, width *width);
    g_autofree float *partial = nb_floats_new(width, width);
    g_autofree float *batch = nb_floats_new(NB_BATCH_ROWS, width);

    for (gsize first = 0; first < n; first += NB_BATCH_ROWS) {
        const gsize count = MIN(n - first, NB_BATCH_ROWS);

        for (gsize i = 0; i < count; i++) {
            const gsize row = nb_thin(first + i, n, w->rows->n);
            float *r = batch + i * width;

            memcpy(r, w->points + row * width, width * sizeof(float));
            nb_add_scaled(r, -1, w->means + w->rows->at[row].label * width, width);
            nb_add_scaled(r, sqrtf(w->rows->cost_factors[w->rows->at[row].label]) - 1, r, width);
            if (by_length)
                nb_add_scaled(r, sqrtf(MIN(nb_dot(r, r, width), 4.0F * (float)width)) - 1, r,
                              width);
        }
        nb_multiply(nb_by_columns(batch, width), nb_by_rows(batch, width), width, count, width,
                    partial);
        for (gsize k = 0; k < width * width; k++)
            scatter[k] += partial[k] * (1 / (double)n);
    }
    return scatter;
}

static void find_whitening(NbWhitened *w, double ridge)
{
    const gsize width = w->width;
    const double n = (double)w->rows->n;
    const double kept = n / (n + SHRINKAGE_ROWS * w->n_varying);
    g_autofree double *covariance = find_scatter(w, FALSE);

    for (gsize f = 0; f < width; f++) {
        for (gsize k = 0; k < f; k++)
            covariance[f * width + k] *= kept;
        covariance[f * width + f] +=
            w->drift[f] + (w->varies[f] ? ridge + VARIANCE_FLOOR + VARIANCE_FLOOR_ROWS / n : 1);
    }
    nb_invert_cholesky(covariance, width);
    for (gsize k = 0; k < width * width; k++)
        w->matrix[k] = (float)covariance[k];
}

static void whiten_points(const NbWhitened *w, float *points, gsize n)
{
    const gsize width = w->width, most = MIN(n, 8 * (gsize)NB_BATCH_ROWS);
    g_autofree float *batch = nb_floats_new(most, width);

    for (gsize first = 0; first < n; first += most) {
        const gsize count = MIN(n - first, most);

        memcpy(batch, points + first * width, count * width * sizeof(float));
        nb_multiply(nb_by_rows(batch, width), nb_by_columns(w->matrix, width), count, width, width,
                    points + first * width);
    }
}

NbWhitened *nb_whitened_new(NbModel *model, const NbSamples *rows, double ridge, const float *drift)
{
    const guint width = rows->width;
    NbWhitened *w = g_new0(NbWhitened, 1);

    w->rows = rows;
    w->width = width;
    w->varies = g_new(guint8, width);
    w->matrix = nb_floats_new(width, width);
    w->points = nb_floats_new(rows->n, width);
    w->means = nb_floats_new(rows->n_classes, width);
    w->drift = nb_floats_new(1, width);
    nb_standardise_rows(model, rows, w->varies);
    for (guint f = 0; drift && f < width; f++)
        w->drift[f] = powf(drift[f] * model->scale[f], 2);
    for (guint f = 0; f < width; f++)
        w->n_varying += w->varies[f];
    for (gsize row = 0; row < rows->n; row++)
        nb_standardise(model, nb_samples_row(rows, row), w->points + row * width);
    find_class_means(w);
    find_whitening(w, ridge);
    whiten_points(w, w->points, rows->n);
    whiten_points(w, w->means, rows->n_classes);
    return w;
}

void nb_whitened_free(NbWhitened *whitened)
{
    if (!whitened)
        return;
    g_free(whitened->varies);
    g_free(whitened->matrix);
    g_free(whitened->points);
    g_free(whitened->drift);
    g_free(whitened->means);
    g_free(whitened);
}

/* Classes count by the root of their size, so that a rare one still gets its axis. */
static float *between_classes(const NbWhitened *w)
{
    float *matrix = nb_floats_new(w->width, w->width);

    for (gsize c = 0; c < w->rows->n_classes; c++) {
        const float *mean = w->means + c * w->width;
        const float weight = sqrtf((float)nb_samples_count(w->rows, c) / (float)w->rows->n);

        for (gsize f = 0; f < w->width; f++)
            nb_add_scaled(matrix + f * w->width, weight * mean[f], mean, w->width);
    }
    return matrix;
}

/* The square of how far the fourth moments are from their mean over all directions. It is large
 * along heavy tails, unequal spreads and separate lumps (Cardoso's FOBI, 1989). */
static float *unlike_a_gaussian(const NbWhitened *w)
{
    const gsize width = w->width;
    g_autofree double *moments = find_scatter(w, TRUE);
    g_autofree float *excess = nb_floats_new(width, width);
    float *matrix = nb_floats_new(width, width);
    double usual = 0;

    for (gsize f = 0; f < width; f++)
        usual += moments[f * width + f] / MAX(w->n_varying, 1);
    for (gsize f = 0; f < width; f++) {
        for (gsize k = 0; k < f; k++)
            excess[f * width + k] = excess[k * width + f] = (float)moments[f * width + k];
        excess[f * width + f] = w->varies[f] ? (float)(moments[f * width + f] - usual) : 0;
    }
    nb_multiply(nb_by_rows(excess, width), nb_by_rows(excess, width), width, width, width, matrix);
    return matrix;
}

float *nb_whitened_directions(const NbWhitened *whitened, guint *n, guint64 seed)
{
    const guint width = whitened->width, count = MIN(*n, MAX(whitened->n_varying, 1));
    const guint n_between = MIN(count, whitened->rows->n_classes - 1);
    g_autoptr(GRand) rand = nb_rand_new(seed);
    g_autofree float *between = between_classes(whitened);
    float *directions = nb_floats_new(count, width);

    /* A constant starts at 0 and stays there: it has no say in the label. */
    for (gsize i = 0; i < (gsize)count * width; i++)
        directions[i] = whitened->varies[i % width] ? (float)g_rand_double_range(rand, -1, 1) : 0;
    nb_leading_directions(between, directions, 0, n_between, width);
    if (count > n_between) {
        g_autofree float *unlike = unlike_a_gaussian(whitened);

        nb_leading_directions(unlike, directions, n_between, count, width);
    }
    *n = count;
    return directions;
}

double nb_whitened_drift_along(const NbWhitened *whitened, const float *direction)
{
    g_autofree float *weights = nb_floats_new(1, whitened->width);
    double variance = 0;

    nb_multiply(nb_by_rows(direction, 0), nb_by_rows(whitened->matrix, whitened->width), 1,
                whitened->width, whitened->width, weights);
    for (guint f = 0; f < whitened->width; f++)
        variance += (double)weights[f] * weights[f] * whitened->drift[f];
    return variance;
}

void nb_whitened_set_matrix(const NbWhitened *whitened, const float *directions, guint n,
                            guint n_axes, NbModel *model)
{
    const gsize width = whitened->width;
    g_autofree float *basis = nb_floats_new(n_axes, width);
    g_autoptr(GRand) rand = nb_rand_new(0);

    memcpy(basis, directions, n * width * sizeof(float));
    for (gsize i = n * width; n_axes < width && i < n_axes * width; i++)
        basis[i] = (float)g_rand_double_range(rand, -1, 1);
    nb_orthonormalise(basis, 0, n_axes, width);
    memcpy(basis, directions, n * width * sizeof(float));
    model->n_axes = n_axes;
    model->matrix = g_renew(float, model->matrix, n_axes *width);
    nb_multiply(nb_by_rows(basis, width), nb_by_rows(whitened->matrix, width), n_axes, width, width,
                model->matrix);
    nb_make_trapezoidal(model->matrix + n * width, n_axes - n, width);
}
