/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting and applying a model's transform from features to axes. */
#include "learn/transform.h"

#include "kernels/short.h"
#include "learn/linear.h"
#include "learn/whiten.h"

#include <string.h>

#define MAX_ROWS 100000
#define MAX_COMPONENTS 192
#define MAX_PRINCIPAL_ROWS 3000
#define MAX_PRINCIPAL_VALUES (8 << 20)
#define ROUNDS 1

void nb_transform_standardise(NbModel *model, const NbDataset *dataset)
{
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, NULL, NB_FOLD_NONE, G_MAXSIZE);

    nb_standardise_rows(model, rows, NULL);
}

void nb_transform_whiten(NbModel *model, const NbDataset *dataset, double ridge)
{
    g_autoptr(NbModel) reduction = nb_model_new();
    g_autoptr(NbDataset) reduced = nb_principal_reduce(dataset, 0, reduction);
    g_autoptr(NbSamples) rows =
        nb_samples_new(reduced ? reduced : dataset, NULL, NB_FOLD_NONE, MAX_ROWS);
    g_autoptr(NbWhitened) whitened = nb_whitened_new(model, rows, ridge, NULL);
    guint n = MAX(dataset->n_classes - 1, NB_LEADING_AXES);
    g_autofree float *directions = nb_whitened_directions(whitened, &n, 0);

    nb_whitened_set_matrix(whitened, directions, n, whitened->width, model);
    if (reduced)
        nb_principal_prepend(model, reduction);
}

static void standardise_batch(const NbModel *model, const float *values, const NbSample *at,
                              gsize first, gsize count, float *batch)
{
    for (gsize i = first; i < first + count; i++, batch += model->n_features)
        nb_standardise(model, values + (at ? at[i].row : i) * model->n_features, batch);
}

void nb_transform_apply(const NbModel *model, const float *values, const NbSample *at, gsize n,
                        float *axes)
{
    const gsize width = model->n_features, most = MIN(n, NB_BATCH_ROWS);
    g_autofree float *batch = model->matrix ? nb_floats_new(most, width) : NULL;

    for (gsize first = 0; first < n; first += most, axes += most * model->n_axes) {
        const gsize count = MIN(n - first, most);

        standardise_batch(model, values, at, first, count, batch ? batch : axes);
        if (batch)
            nb_multiply(nb_by_rows(batch, width), nb_by_columns(model->matrix, width), count, width,
                        model->n_axes, axes);
    }
}

/* Replaces the components by weights[axis][n_rows] * rows[n_rows][feature], made orthonormal. */
static void combine(NbModel *reduction, NbFactor weights, const float *rows, gsize n_rows)
{
    const gsize width = reduction->n_features;
    float *next = nb_floats_new(reduction->n_axes, width);

    nb_multiply(weights, nb_by_rows(rows, width), reduction->n_axes, n_rows, width, next);
    nb_orthonormalise(next, 0, reduction->n_axes, width);
    g_free(reduction->matrix);
    reduction->matrix = next;
}

/* Randomised subspace iteration (Halko, Martinsson and Tropp, 2011): multiplies the components by
 * the rows' covariance, which is never formed. */
static void find_components(NbModel *reduction, const NbSamples *rows, guint64 seed)
{
    const gsize width = reduction->n_features, n = reduction->n_axes;
    g_autoptr(GRand) rand = nb_rand_new(seed);
    g_autofree float *x = nb_floats_new(rows->n, width);
    g_autofree float *weights = nb_floats_new(rows->n, n);

    standardise_batch(reduction, rows->values, rows->at, 0, rows->n, x);
    for (gsize i = 0; i < rows->n * n; i++)
        weights[i] = (float)g_rand_double_range(rand, -1, 1);
    combine(reduction, nb_by_columns(weights, n), x, rows->n);
    for (int round = 0; round < ROUNDS; round++) {
        nb_transform_apply(reduction, rows->values, rows->at, rows->n, weights);
        combine(reduction, nb_by_columns(weights, n), x, rows->n);
    }
    /* Whitening standardises what it is given, which would make the least component count as much
     * as the first. Mixed at random, they all vary alike. */
    for (gsize i = 0; i < n * n; i++)
        weights[i] = (float)g_rand_double_range(rand, -1, 1);
    combine(reduction, nb_by_rows(weights, n), reduction->matrix, n);
}

NbDataset *nb_principal_reduce(const NbDataset *dataset, guint64 seed, NbModel *reduction)
{
    if (dataset->n_features <= NB_MAX_WHITENED_FEATURES)
        return NULL;
    const gsize most = MIN(MAX_PRINCIPAL_ROWS, MAX_PRINCIPAL_VALUES / dataset->n_features);
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, NULL, NB_FOLD_NONE, most);
    const guint n = MIN(rows->n, MAX_COMPONENTS);
    g_autofree float *components = nb_floats_new(dataset->n_samples, n);
    NbDataset *reduced = nb_dataset_new(&dataset->recipe, n);

    reduced->probing = dataset->probing;
    nb_transform_standardise(reduction, dataset);
    reduction->n_axes = n;
    find_components(reduction, rows, seed);
    nb_transform_apply(reduction, dataset->features, NULL, dataset->n_samples, components);
    for (guint c = 0; c < dataset->n_classes; c++)
        nb_dataset_add_class(reduced, dataset->classes[c], NULL);
    for (gsize i = 0; i < dataset->n_samples; i++)
        nb_dataset_append(reduced, components + i * n, dataset->labels[i], dataset->groups[i],
                          dataset->augmented[i]);
    return reduced;
}

void nb_principal_prepend(NbModel *model, const NbModel *reduction)
{
    const gsize inner = reduction->n_axes, width = reduction->n_features;
    float *matrix = nb_floats_new(model->n_axes, width), *offset = nb_floats_new(1, width);

    for (gsize i = 0; i < model->n_axes * inner; i++)
        model->matrix[i] *= model->scale[i % inner];
    nb_multiply(nb_by_rows(model->matrix, inner), nb_by_rows(reduction->matrix, width),
                model->n_axes, inner, width, matrix);
    /* Orthonormal rows map the model's offset back by their transpose. */
    nb_multiply(nb_by_rows(model->offset, inner), nb_by_rows(reduction->matrix, width), 1, inner,
                width, offset);
    for (gsize f = 0; f < width; f++)
        offset[f] = reduction->offset[f] + offset[f] / reduction->scale[f];
    g_free(model->offset);
    g_free(model->scale);
    g_free(model->matrix);
    model->n_features = width;
    model->offset = offset;
    model->scale = g_memdup2(reduction->scale, width * sizeof(float));
    model->matrix = matrix;
}
