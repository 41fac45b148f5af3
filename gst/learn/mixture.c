/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gaussian mixtures with independent axes. */
#include "learn/mixture.h"

#include "kernels/short.h"
#include "learn/kmeans.h"
#include "learn/linear.h"

#include <math.h>
#include <string.h>

#define ROWS_A_GAUSSIAN 12
#define LEAST_MASS 2.5
#define MAX_CLASS_ROWS 3000
#define ROUNDS 8
/* A Gaussian's variance is pulled towards that of its class's Gaussians, that towards the whole
 * class's, and that towards the one of all classes, each as if by this many rows. */
#define PRIOR_ROWS 20.0
/* The least variance, as a part of the one of all classes. */
#define VARIANCE_FLOOR 0.02
/* A Gaussian this far under the likeliest, in the logarithm, has no share in a sample. */
#define NEGLIGIBLE 12.0F
/* Where distances stop, so that an absurd sample overflows nothing. */
#define FAR 1e25F

/* One class's Gaussians while they are fitted. */
typedef struct ClassFit {
    const float *points;
    gsize n_points;
    guint width, k;
    const double *pooled; /* [axis]: the variance within all classes */
    double *spread;       /* [axis]: this class's variance */
    float *means, *inverse_deviations, *log_weights;
    /* Sums over the points, by their shares, about `means`. */
    double *mass, *sums, *squares;
} ClassFit;

void nb_mixture_init(NbMixture *mixture, guint n_classes, guint capacity, guint n_axes)
{
    g_free(mixture->counts);
    g_free(mixture->means);
    g_free(mixture->inverse_deviations);
    g_free(mixture->log_weights);
    mixture->n_gaussians = 0;
    mixture->n_axes = n_axes;
    mixture->counts = g_new0(guint32, n_classes);
    mixture->means = nb_floats_new(capacity, n_axes);
    mixture->inverse_deviations = nb_floats_new(capacity, n_axes);
    mixture->log_weights = nb_floats_new(capacity, 1);
}

static void gather(ClassFit *fit, const float *point, gsize g, float share)
{
    fit->mass[g] += share;
    for (guint a = 0; a < fit->width; a++) {
        const double d = point[a] - fit->means[g * fit->width + a];

        fit->sums[g * fit->width + a] += share * d;
        fit->squares[g * fit->width + a] += share * d * d;
    }
}

static void expect(ClassFit *fit)
{
    for (gsize i = 0; i < fit->n_points; i++) {
        const float *point = fit->points + i * fit->width;
        float odds[NB_MAX_GAUSSIANS] = {0}, total = 0;

        for (gsize g = 0; g < fit->k; g++)
            odds[g] = fit->log_weights[g] -
                      nb_squared_distance(point, fit->means + g * fit->width,
                                          fit->inverse_deviations + g * fit->width, fit->width) /
                          2;
        const float top = odds[nb_argmax(odds, fit->k)];

        for (guint g = 0; g < fit->k; g++) {
            odds[g] = odds[g] > top - NEGLIGIBLE / 2 ? expf(odds[g] - top) : 0;
            total += odds[g];
        }
        for (guint g = 0; g < fit->k; g++) {
            if (odds[g] > 0)
                gather(fit, point, g, odds[g] / total);
        }
    }
}

/* About the Gaussian's new mean. */
static double scatter(const ClassFit *fit, gsize g, gsize axis)
{
    const double sum = fit->sums[g * fit->width + axis];

    return fit->mass[g] > 0 ? MAX(fit->squares[g * fit->width + axis] - sum * sum / fit->mass[g], 0)
                            : 0;
}

/* The variance within the class's Gaussians along each axis. */
static double *find_usual_variances(const ClassFit *fit)
{
    double *usual = g_new(double, fit->width);

    for (gsize a = 0; a < fit->width; a++) {
        double total = PRIOR_ROWS * fit->spread[a];

        for (gsize g = 0; g < fit->k; g++)
            total += scatter(fit, g, a);
        usual[a] = fit->k > 1 ? total / ((double)fit->n_points + PRIOR_ROWS) : fit->spread[a];
    }
    return usual;
}

/* Drops the Gaussians that hold next to nothing, and clears the sums. */
static void maximise(ClassFit *fit)
{
    const gsize width = fit->width;
    g_autofree double *usual = find_usual_variances(fit);
    double heaviest = 0;
    gsize kept = 0;

    for (guint g = 0; g < fit->k; g++)
        heaviest = MAX(heaviest, fit->mass[g]);
    for (gsize g = 0; g < fit->k; g++) {
        const double mass = fit->mass[g];

        if (mass < MIN(LEAST_MASS, heaviest) || mass == 0)
            continue;
        double log_weight = log(mass / (double)fit->n_points);

        for (gsize a = 0; a < width; a++) {
            const double shift = fit->sums[g * width + a] / mass;
            const double variance =
                (scatter(fit, g, a) + PRIOR_ROWS * usual[a]) / (mass + PRIOR_ROWS) +
                VARIANCE_FLOOR * fit->pooled[a];

            fit->means[kept * width + a] = (float)(fit->means[g * width + a] + shift);
            fit->inverse_deviations[kept * width + a] = (float)(1 / sqrt(variance));
            log_weight -= log(variance) / 2;
        }
        fit->log_weights[kept++] = (float)log_weight;
    }
    memset(fit->mass, 0, fit->k * sizeof(double));
    memset(fit->sums, 0, fit->k * width * sizeof(double));
    memset(fit->squares, 0, fit->k * width * sizeof(double));
    fit->k = MAX(kept, 1);
}

static void fit_class(ClassFit *fit, guint64 seed)
{
    g_autofree guint32 *nearest = g_new(guint32, fit->n_points);
    g_autofree double *mass = fit->mass = g_new0(double, fit->k);
    g_autofree double *sums = fit->sums = g_new0(double, (gsize)fit->k * fit->width);
    g_autofree double *squares = fit->squares = g_new0(double, (gsize)fit->k * fit->width);

    fit->k = nb_kmeans(fit->points, fit->n_points, fit->width, fit->k, seed, fit->means, nearest);
    for (gsize i = 0; i < fit->n_points; i++)
        gather(fit, fit->points + i * fit->width, nearest[i], 1);
    maximise(fit);
    for (int round = 0; round < ROUNDS && fit->k > 1; round++) {
        expect(fit);
        maximise(fit);
    }
}

/* Fills spreads[class][axis] and pooled[axis]. */
static void find_spreads(const NbSamples *rows, const float *points, gsize width, double *spreads,
                         double *pooled)
{
    const guint n_classes = rows->n_classes;
    g_autofree double *mean = g_new(double, width);

    for (gsize c = 0; c < n_classes; c++) {
        nb_moments(points + rows->starts[c] * width, NULL, nb_samples_count(rows, c), width, mean,
                   spreads + c * width);
        for (gsize a = 0; a < width; a++)
            pooled[a] +=
                spreads[c * width + a] * (double)nb_samples_count(rows, c) / (double)rows->n;
    }
    /* Rows too few or too alike to show a spread leave the unit one that whitening aims at. */
    for (gsize a = 0; a < width; a++)
        pooled[a] += (1 - pooled[a]) * MAX(PRIOR_ROWS / (PRIOR_ROWS + (double)rows->n), 1e-3);
    for (gsize i = 0; i < n_classes * width; i++) {
        const double n = (double)nb_samples_count(rows, i / width);

        spreads[i] = (n * spreads[i] + PRIOR_ROWS * pooled[i % width]) / (n + PRIOR_ROWS);
    }
}

/* Shares out the Gaussians by the root of each class's size. */
static guint count_gaussians(const NbSamples *rows, guint average, guint32 *counts)
{
    const guint n_classes = rows->n_classes;
    double roots = 0;
    guint total = 0;

    for (guint c = 0; c < n_classes; c++)
        roots += sqrt((double)nb_samples_count(rows, c));
    for (guint c = 0; c < n_classes; c++) {
        const double n = (double)nb_samples_count(rows, c);
        const double share = average == 1 ? 1 : round(average * n_classes * sqrt(n) / roots);

        counts[c] = (guint32)CLAMP(MIN(share, n / ROWS_A_GAUSSIAN), 1, NB_MAX_GAUSSIANS);
        total += counts[c];
    }
    return total;
}

void nb_mixture_fit(NbMixture *mixture, const NbSamples *rows, const float *points, guint n_axes,
                    guint average, guint64 seed)
{
    const gsize n_classes = rows->n_classes, width = n_axes;
    guint32 wanted[NB_MAX_CLASSES] = {0};
    g_autofree double *spreads = g_new0(double, n_classes *width);
    g_autofree double *pooled = g_new0(double, width);

    nb_mixture_init(mixture, n_classes, count_gaussians(rows, average, wanted), n_axes);
    find_spreads(rows, points, width, spreads, pooled);
    for (gsize c = 0; c < n_classes; c++) {
        const gsize n = nb_samples_count(rows, c), kept = MIN(n, MAX_CLASS_ROWS);
        const gsize first = mixture->n_gaussians;
        g_autofree float *own = nb_floats_new(kept, width);
        ClassFit fit = {
            .points = own,
            .n_points = kept,
            .width = n_axes,
            .k = wanted[c],
            .pooled = pooled,
            .spread = spreads + c * width,
            .means = mixture->means + first * width,
            .inverse_deviations = mixture->inverse_deviations + first * width,
            .log_weights = mixture->log_weights + first,
        };

        for (gsize i = 0; i < kept; i++)
            memcpy(own + i * width, points + (rows->starts[c] + nb_thin(i, kept, n)) * width,
                   width * sizeof(float));
        fit_class(&fit, seed + c);
        for (guint g = 0; g < fit.k; g++)
            fit.log_weights[g] += (float)log((double)n / (double)rows->n);
        mixture->counts[c] = fit.k;
        mixture->n_gaussians += fit.k;
    }
}

void nb_mixture_make_linear(NbMixture *mixture, const NbSamples *rows)
{
    for (gsize i = 0; i < (gsize)mixture->n_gaussians * mixture->n_axes; i++)
        mixture->inverse_deviations[i] = 1;
    for (guint c = 0; c < mixture->n_gaussians; c++)
        mixture->log_weights[c] = (float)log((double)nb_samples_count(rows, c) / (double)rows->n);
}

void nb_mixture_widen(NbMixture *mixture, guint axis, double variance)
{
    for (gsize g = 0; g < mixture->n_gaussians; g++) {
        float *inverse = &mixture->inverse_deviations[g * mixture->n_axes + axis];
        const double factor = 1 / sqrt(1 + variance * *inverse * *inverse);

        *inverse = (float)(*inverse * factor);
        mixture->log_weights[g] += (float)log(factor);
    }
}

void nb_mixture_count_priors(NbMixture *mixture, const NbSamples *rows)
{
    guint64 counts[NB_MAX_CLASSES];
    float *log_weight = mixture->log_weights;

    nb_dataset_count(rows->dataset, counts);
    for (guint c = 0; c < rows->n_classes; c++) {
        const double counted = (double)counts[c] / (double)rows->dataset->n_samples;
        const double fitted = (double)nb_samples_count(rows, c) / (double)rows->n;

        for (guint g = 0; g < mixture->counts[c]; g++)
            *log_weight++ += (float)log(counted / fitted);
    }
}

void nb_mixture_score(const NbModel *model, const float *axes, float *logits, float *distances)
{
    const NbMixture *mixture = &model->mixture;
    const gsize width = mixture->n_axes;
    const float rest = nb_dot(axes + width, axes + width, model->n_axes - width);
    gsize g = 0;

    for (guint c = 0; c < model->n_classes; c++) {
        float scores[NB_MAX_GAUSSIANS] = {0}, qs[NB_MAX_GAUSSIANS] = {0}, sum = 0;

        for (guint i = 0; i < mixture->counts[c]; i++, g++) {
            const float q = nb_squared_distance(axes, mixture->means + g * width,
                                                mixture->inverse_deviations + g * width, width);

            qs[i] = q < FAR ? q : FAR;
            scores[i] = mixture->log_weights[g] - qs[i] / 2;
        }
        const guint best = nb_argmax(scores, mixture->counts[c]);

        for (guint i = 0; i < mixture->counts[c]; i++)
            sum += scores[i] - scores[best] > -NEGLIGIBLE ? expf(scores[i] - scores[best]) : 0;
        logits[c] = scores[best] + logf(sum);
        distances[c] = qs[best] + (rest < FAR ? rest : FAR);
    }
}
