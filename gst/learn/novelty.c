/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Novelty bounds: quantiles of the distances of held-out samples, with a fitted tail. */
#include "learn/novelty.h"

#include "kernels/short.h"
#include "learn/linear.h"
#include "learn/mixture.h"
#include "learn/transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A class with fewer distances than this borrows those of all classes. */
#define MIN_DISTANCES 4
#define TAIL_LENGTH 10
/* Past the largest distance, bounds grow as a power of the level; these limit the exponent. */
#define LEAST_TAIL 0.05
#define MOST_TAIL 0.4
/* A margin, since the engine rounds differently. */
#define ROUNDING 1.002F
/* For other classifiers' mixtures. */
#define GAUSSIANS 4
#define MAX_MIXED_AXES 192
#define MAX_VALUES (8 << 20)
#define MAX_ROWS 20000

static const float levels[] = {1e-4F, 1e-3F, 0.002F, 0.005F, 0.01F, 0.02F, 0.05F,
                               0.1F,  0.15F, 0.2F,   0.3F,   0.4F,  0.5F,  0.6F,
                               0.7F,  0.8F,  0.9F,   0.99F,  1};

static int compare_descending(const void *a, const void *b)
{
    return (*(const float *)a < *(const float *)b) - (*(const float *)a > *(const float *)b);
}

/* Hill's estimate (1975), from distances in descending order. */
static double tail_exponent(const float *distances, gsize n)
{
    const gsize length = MIN(n - 1, TAIL_LENGTH);
    double sum = 0;

    for (gsize i = 0; i < length; i++)
        sum += log((double)distances[i] / distances[length]);
    return length ? CLAMP(sum / (double)length, LEAST_TAIL, MOST_TAIL) : MOST_TAIL;
}

/* A new sample exceeds the k-th largest of n with a probability of k / (n + 1). */
static float find_bound(const float *distances, gsize n, double level)
{
    const double rank = level * (double)(n + 1);
    const gsize k = (gsize)rank;

    if (level >= 1)
        return 0;
    if (k < 1)
        return (float)(distances[0] * pow(rank, -tail_exponent(distances, n)));
    if (k >= n)
        return distances[n - 1];
    return (float)(distances[k - 1] + (rank - (double)k) * (distances[k] - distances[k - 1]));
}

/* Collects, in descending order, the distances of class `label`, or of all for -1. */
static gsize collect(const NbHoldout *holdout, const guint8 *given, int label, float *distances)
{
    gsize n = 0;

    for (gsize i = 0; i < holdout->n; i++) {
        /* Examples that are all alike lie at 0, where rounding alone would pass the bound. */
        if (label < 0 || given[i] == label)
            distances[n++] = MAX(holdout->distances[i * holdout->n_classes + given[i]], 1e-2F);
    }
    qsort(distances, n, sizeof(float), compare_descending);
    return n;
}

/* Raises each bound to `margin` times what these samples call for. */
static void raise_bounds(NbModel *model, const NbHoldout *holdout, gboolean may_borrow,
                         float margin)
{
    g_autofree guint8 *given = g_new(guint8, holdout->n);
    g_autofree float *own = nb_floats_new(1, holdout->n);
    g_autofree float *all = nb_floats_new(1, holdout->n);

    /* A sample is judged by the bound of the label that it gets, so it counts towards that one. */
    for (gsize i = 0; i < holdout->n; i++)
        given[i] = nb_holdout_predict(holdout, i, model);
    collect(holdout, given, -1, all);
    for (gsize c = 0; c < model->n_classes; c++) {
        const gsize n = collect(holdout, given, (int)c, own);
        const gboolean borrows = may_borrow && n < MIN_DISTANCES;
        float *bounds = model->novelty_bounds + c * model->n_bounds;

        for (guint b = 0; b < model->n_bounds && (borrows || n > 0); b++) {
            const float bound =
                borrows ? find_bound(all, holdout->n, levels[b]) : find_bound(own, n, levels[b]);

            bounds[b] = MAX(bounds[b], margin * bound);
        }
    }
}

void nb_novelty_set_bounds(NbModel *model, const NbDataset *dataset, const NbHoldout *holdout)
{
    if (holdout->n == 0)
        return;
    g_autoptr(NbHoldout) taught = nb_holdout_taught(model, dataset);

    model->n_bounds = G_N_ELEMENTS(levels);
    model->novelty_levels = g_memdup2(levels, sizeof(levels));
    model->novelty_bounds = nb_floats_new(model->n_classes, model->n_bounds);
    raise_bounds(model, holdout, TRUE, 1);
    /* The folds' models are not this one. Where a class's examples are all alike, their distance
     * is only how far each fit strayed from them, and this one may have strayed farthest. */
    raise_bounds(model, taught, FALSE, ROUNDING);
}

typedef struct MixtureFit {
    const NbModel *transform;
    guint n_axes;
    guint64 seed;
} MixtureFit;

static gpointer copy_floats(const float *values, gsize n)
{
    return values ? g_memdup2(values, n * sizeof(float)) : NULL;
}

/* Scales the points to a mean variance of 1, and returns the factor. */
static float scale_to_unit(float *points, gsize n, gsize width)
{
    g_autofree double *mean = g_new(double, width);
    g_autofree double *variance = g_new(double, width);
    double average = 0;

    nb_moments(points, NULL, n, width, mean, variance);
    for (gsize a = 0; a < width; a++)
        average += variance[a] / (double)width;
    const float factor = average > 1e-30 ? (float)(1 / sqrt(average)) : 1;

    for (gsize i = 0; i < n * width; i++)
        points[i] *= factor;
    return factor;
}

static void fit_mixture(NbModel *model, const NbSamples *rows, gconstpointer data)
{
    const MixtureFit *fit = data;
    const NbModel *from = fit->transform;
    const gsize width = fit->n_axes;
    g_autofree float *points = nb_floats_new(rows->n, width);
    NbMixture *mixture = &model->mixture;

    model->n_features = from->n_features;
    model->n_axes = width; /* For now, only the leading ones. */
    model->offset = copy_floats(from->offset, from->n_features);
    model->scale = copy_floats(from->scale, from->n_features);
    model->matrix = copy_floats(from->matrix, (gsize)from->n_axes * from->n_features);
    nb_transform_apply(model, rows->values, rows->at, rows->n, points);
    model->n_axes = from->n_axes;
    const float factor = from->offset ? 1 : scale_to_unit(points, rows->n, width);

    nb_mixture_fit(mixture, rows, points, width, width > MAX_MIXED_AXES ? 1 : GAUSSIANS, fit->seed);
    nb_mixture_count_priors(mixture, rows);
    for (gsize i = 0; i < mixture->n_gaussians * width; i++) {
        mixture->means[i] /= factor;
        mixture->inverse_deviations[i] *= factor;
    }
}

void nb_novelty_fit(NbModel *model, const NbDataset *dataset, guint64 seed)
{
    const guint leading = MIN(model->n_axes, MAX(model->n_classes - 1, NB_LEADING_AXES));
    const MixtureFit fit = {model, model->matrix ? leading : model->n_axes, seed};
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, NB_DEFAULT_FOLDS, seed);
    g_autoptr(NbModel) own = nb_model_new();

    own->n_classes = model->n_classes;
    g_autoptr(NbHoldout) holdout = nb_holdout_run(&(NbHoldoutParams){
        .dataset = dataset,
        .folds = folds,
        .max_rows = MIN(MAX_ROWS, MAX_VALUES / dataset->n_features),
        .fit = fit_mixture,
        .fit_data = &fit,
        .whole = own,
    });

    /* The model's own calibration belongs to other logits. */
    nb_novelty_set_bounds(own, dataset, holdout);
    model->mixture = own->mixture;
    own->mixture = (NbMixture){0};
    model->n_bounds = own->n_bounds;
    model->novelty_levels = g_steal_pointer(&own->novelty_levels);
    model->novelty_bounds = g_steal_pointer(&own->novelty_bounds);
}
