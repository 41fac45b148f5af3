/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting and applying a model's transform from features to axes. */
#include "learn/transform.h"

#include "learn/principal.h"
#include "learn/vector.h"
#include "learn/whiten.h"

#define MAX_ROWS 100000

void nb_transform_standardise(NbModel *model, const NbDataset *dataset)
{
    g_autoptr(NbRows) rows = nb_rows_new(dataset, NULL, 0, G_MAXSIZE);

    nb_standardise_rows(model, rows, NULL);
}

void nb_transform_whiten(NbModel *model, const NbDataset *dataset, double ridge)
{
    g_autoptr(NbModel) reduction = nb_model_new();
    g_autoptr(NbDataset) reduced = dataset->n_features > NB_MAX_WHITENED_FEATURES
                                       ? nb_principal_reduce(dataset, 0, reduction)
                                       : NULL;
    g_autoptr(NbRows) rows = nb_rows_new(reduced ? reduced : dataset, NULL, 0, MAX_ROWS);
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
