/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting and applying a model's transform from features to axes. */
#include "learn/transform.h"

#include "kernels/short.h"
#include "learn/linear.h"
#include "learn/whiten.h"

#include <string.h>

#define MAX_ROWS 100000
#define MAX_COMPONENTS 96
#define MIN_COMPONENTS 4
/* With more components than this allows, each sample would get a direction of its own. */
#define ROWS_A_COMPONENT 4
#define MAX_PRINCIPAL_ROWS 3000
#define ROUNDS 2

void nb_transform_standardise(NbModel *model, const NbDataset *dataset)
{
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, NULL, NB_FOLD_NONE, G_MAXSIZE);

    nb_standardise_rows(model, rows, NULL);
}

void nb_transform_whiten(NbModel *model, const NbDataset *dataset, double ridge)
{
    g_autoptr(NbModel) reduction = nb_model_new();
    g_autoptr(NbDataset) reduced = dataset->n_features > NB_MAX_WHITENED_FEATURES
                                       ? nb_principal_reduce(dataset, 0, reduction)
                                       : NULL;
    g_autoptr(NbSamples) rows =
        nb_samples_new(reduced ? reduced : dataset, NULL, NB_FOLD_NONE, MAX_ROWS);
    g_autoptr(NbWhitened) whitened = nb_whitened_new(model, rows, ridge, NULL);
    guint n = MAX(dataset->n_classes - 1, NB_LEADING_AXES);
    g_autofree float *directions = nb_whitened_directions(whitened, &n, 0);

    nb_whitened_set_matrix(whitened, directions, n, model);
    if (reduced)
        nb_principal_prepend(model, reduction);
}

void nb_transform_apply(const NbModel *model, const float *features, gsize n_samples, float *axes)
{
    const gsize width = model->n_features;
    g_autofree float *x = nb_floats_new(1, width);

    for (gsize i = 0; i < n_samples; i++) {
        float *z = axes + i * model->n_axes;

        nb_standardise(model, features + i * width, model->matrix ? x : z);
        for (gsize axis = 0; model->matrix && axis < model->n_axes; axis++)
            z[axis] = nb_dot(model->matrix + axis * width, x, width);
    }
}

/* Randomised subspace iteration (Halko, Martinsson and Tropp, 2011): multiplies the components by
 * the rows' covariance, which is never formed. */
static void iterate(NbModel *reduction, const NbSamples *rows)
{
    const gsize width = reduction->n_features;
    g_autofree float *x = nb_floats_new(1, width);
    float *next = nb_floats_new(reduction->n_axes, width);

    for (gsize row = 0; row < rows->n; row++) {
        nb_standardise(reduction, nb_samples_row(rows, row), x);
        for (gsize k = 0; k < reduction->n_axes; k++)
            nb_add_scaled(next + k * width, nb_dot(reduction->matrix + k * width, x, width), x,
                          width);
    }
    nb_orthonormalise(next, 0, reduction->n_axes, width);
    g_free(reduction->matrix);
    reduction->matrix = next;
}

NbDataset *nb_principal_reduce(const NbDataset *dataset, guint64 seed, NbModel *reduction)
{
    g_autoptr(NbSamples) rows = nb_samples_new(dataset, NULL, NB_FOLD_NONE, MAX_PRINCIPAL_ROWS);
    g_autoptr(GRand) rand = nb_rand_new(seed);
    const gsize width = dataset->n_features;
    const guint n = CLAMP(rows->n / ROWS_A_COMPONENT, MIN_COMPONENTS, MAX_COMPONENTS);
    g_autofree float *components = nb_floats_new(1, n);
    NbDataset *reduced = nb_dataset_new(&dataset->recipe, n);

    nb_transform_standardise(reduction, dataset);
    reduction->n_axes = n;
    reduction->matrix = nb_floats_new(n, width);
    for (gsize i = 0; i < n * width; i++)
        reduction->matrix[i] = (float)g_rand_double_range(rand, -1, 1);
    for (int round = 0; round < ROUNDS; round++)
        iterate(reduction, rows);
    for (guint c = 0; c < dataset->n_classes; c++)
        nb_dataset_add_class(reduced, dataset->classes[c], NULL);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        nb_transform_apply(reduction, dataset->features + i * width, 1, components);
        nb_dataset_append(reduced, components, dataset->labels[i], dataset->groups[i],
                          dataset->augmented[i]);
    }
    return reduced;
}

void nb_principal_prepend(NbModel *model, const NbModel *reduction)
{
    const gsize inner = reduction->n_axes, width = reduction->n_features;
    float *matrix = nb_floats_new(model->n_axes, width), *offset = nb_floats_new(1, width);

    for (gsize i = 0; i < model->n_axes * inner; i++)
        model->matrix[i] *= model->scale[i % inner];
    nb_multiply(model->matrix, reduction->matrix, model->n_axes, inner, width, matrix);
    /* Orthonormal rows map the model's offset back by their transpose. */
    nb_multiply(model->offset, reduction->matrix, 1, inner, width, offset);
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
