/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every fit starts with. */
#include "learn/fit.h"

#include <math.h>

/* Its square, and sums of those, still fit in single precision. */
#define MAX_MAGNITUDE 1e15F

static gboolean check_dataset(const NbDataset *dataset, const guint64 *counts, GError **error)
{
    if (dataset->n_samples == 0 || dataset->n_features == 0)
        return nb_fail(error, NB_ERROR_INVALID, "there are no %s to learn from",
                       dataset->n_samples ? "features" : "examples");
    for (guint c = 0; c < dataset->n_classes; c++) {
        if (counts[c] == 0)
            return nb_fail(error, NB_ERROR_INVALID, "the class \"%s\" has no examples",
                           dataset->classes[c]);
    }
    for (gsize i = 0; i < dataset->n_samples * dataset->n_features; i++) {
        if (!(fabsf(dataset->features[i]) <= MAX_MAGNITUDE))
            return nb_fail(error, NB_ERROR_INVALID,
                           "sample %" G_GSIZE_FORMAT " has a feature that is not a number "
                           "between -1e15 and 1e15",
                           i / dataset->n_features + 1);
    }
    return TRUE;
}

NbModel *nb_fit_begin(const NbDataset *dataset, const NbFitParams *params, GError **error)
{
    g_autoptr(NbModel) model = nb_model_new();

    model->class_samples = g_new0(guint64, MAX(dataset->n_classes, 1));
    nb_dataset_count(dataset, model->class_samples);
    if (!check_dataset(dataset, model->class_samples, error))
        return NULL;
    model->recipe = dataset->recipe;
    model->n_classes = dataset->n_classes;
    model->classes = g_strdupv(dataset->classes);
    model->plain = params->plain;
    model->n_features = model->n_axes = dataset->n_features;
    return g_steal_pointer(&model);
}
