/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes LIBSVM data fit a model: both know only the indices that their own files had. */
#include "tool/libsvm/libsvm.h"

#include <string.h>

/* Returns rows of `new_width`, moved right by `shift`: -1, 0 or 1. What does not fit is dropped,
 * but with `wrap` a first column that is moved out becomes the last. */
static float *move_columns(const float *rows, gsize n_rows, guint width, guint new_width, int shift,
                           gboolean wrap)
{
    float *moved = g_malloc0_n(n_rows, new_width * sizeof(float));
    const guint from = MAX(-shift, 0), to = MAX(shift, 0);
    const guint n_kept = MIN(width - from, new_width - to);

    for (gsize r = 0; r < n_rows; r++) {
        memcpy(moved + r * new_width + to, rows + r * width + from, n_kept * sizeof(float));
        if (wrap && from > 0)
            moved[(r + 1) * new_width - 1] = rows[r * width];
    }
    return moved;
}

static gboolean counts_unseen_features(const NbModel *model)
{
    return model->plain && model->classifier == NB_CLASSIFIER_RBF && !model->offset &&
           !model->matrix && model->mixture.n_gaussians == 0;
}

static NbModel *widen_model(const NbModel *model, guint width)
{
    const gsize k = model->n_classes, n_pairs = k * (k - 1) / 2;
    const NbRbf *rbf = &model->rbf;
    const gboolean dense = rbf->layer == NB_RBF_DENSE;
    NbModel *wide = nb_model_new();

#define COPY(array, n) ((array) ? g_memdup2(array, (n) * sizeof *(array)) : NULL)
    wide->name = g_strdup(model->name);
    wide->recipe = model->recipe;
    wide->n_classes = k;
    wide->classes = g_strdupv(model->classes);
    wide->class_samples = COPY(model->class_samples, k);
    wide->plain = TRUE;
    wide->n_features = wide->n_axes = width;
    wide->classifier = NB_CLASSIFIER_RBF;
    wide->sharpness = model->sharpness;
    wide->class_bias = COPY(model->class_bias, k);
    wide->rbf = *rbf;
    wide->rbf.centres = move_columns(rbf->centres, rbf->n_centres, model->n_axes, width, 0, FALSE);
    wide->rbf.weights = COPY(rbf->weights, rbf->n_centres * (dense ? k : k - 1));
    wide->rbf.biases = COPY(rbf->biases, dense ? k : n_pairs);
    wide->rbf.counts = COPY(rbf->counts, k);
    wide->rbf.slopes = COPY(rbf->slopes, n_pairs);
    wide->rbf.intercepts = COPY(rbf->intercepts, n_pairs);
    wide->rbf.ranks = COPY(rbf->ranks, k);
#undef COPY
    return wide;
}

/* A file that counts from 0 need not show it, so where the model's file and this one seem to
 * differ, their widths decide whether they do. */
static int column_shift(const NbDataset *dataset, const NbModel *model)
{
    if (model->recipe.from_zero && !dataset->recipe.from_zero)
        return dataset->n_features == model->n_features ? 0 : 1;
    if (!model->recipe.from_zero && dataset->recipe.from_zero)
        return dataset->n_features > model->n_features ? -1 : 0;
    return 0;
}

static void restore_names(NbDataset *dataset, const NbModel *model)
{
    int labels[NB_MAX_CLASSES];

    if (nb_libsvm_labels(model->classes, model->n_classes, labels))
        return;
    for (guint c = 0; c < dataset->n_classes; c++) {
        guint64 index;

        if (g_ascii_string_to_unsigned(dataset->classes[c], 10, 0, model->n_classes - 1, &index,
                                       NULL)) {
            g_free(dataset->classes[c]);
            dataset->classes[c] = g_strdup(model->classes[index]);
        }
    }
}

gboolean nb_libsvm_match(NbDataset *dataset, NbModel **model, GError **error)
{
    const int shift = column_shift(dataset, *model);
    const guint needed = dataset->n_features + MAX(shift, 0);

    if (needed > (*model)->n_features && (*model)->recipe.sets)
        return nb_fail(error, NB_ERROR_INVALID, "the samples have %u features, and the model %u",
                       needed, (*model)->n_features);
    if (needed > (*model)->n_features && counts_unseen_features(*model)) {
        g_autoptr(NbModel) narrow = *model;

        *model = widen_model(narrow, needed);
    }
    if (shift != 0 || dataset->n_features != (*model)->n_features) {
        g_autofree float *old = dataset->features;

        dataset->features =
            move_columns(old, dataset->capacity, dataset->n_features, (*model)->n_features, shift,
                         needed == (*model)->n_features);
        dataset->n_features = (*model)->n_features;
    }
    dataset->recipe = (*model)->recipe;
    restore_names(dataset, *model);
    return TRUE;
}
