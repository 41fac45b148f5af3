/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the classes of a one-against-one machine in another order. */
#include "tool/libsvm/reorder.h"

#include <string.h>

/* Moves the weights, biases and calibration of the pairs that the new class `a` is in. A pair whose
 * classes change places changes its sign. */
static void reorder_class(const NbRbf *old, gsize old_first, NbRbf *rbf, gsize first, guint a,
                          const guint32 *order, guint k)
{
    for (guint b = 0; b < k; b++) {
        const float sign = (a < b) == (order[a] < order[b]) ? 1 : -1;
        const guint column = nb_pair_column(a, b), old_column = nb_pair_column(order[a], order[b]);

        for (gsize i = 0; b != a && i < rbf->counts[a]; i++)
            rbf->weights[(first + i) * (k - 1) + column] =
                sign * old->weights[(old_first + i) * (k - 1) + old_column];
        if (a < b) {
            const guint p = nb_pair_index(a, b, k);
            const guint old_p = nb_pair_index(MIN(order[a], order[b]), MAX(order[a], order[b]), k);

            rbf->biases[p] = sign * old->biases[old_p];
            rbf->slopes[p] = old->slopes[old_p];
            rbf->intercepts[p] = sign * old->intercepts[old_p];
        }
    }
}

/* The same machine, in which class c is what was class order[c]; those are its ranks. */
static NbModel *reorder(const NbModel *old, const guint32 *order)
{
    const gsize k = old->n_classes, n_pairs = k * (k - 1) / 2, width = old->n_axes;
    NbModel *model = nb_model_new();
    NbRbf *rbf = &model->rbf;
    gsize starts[NB_MAX_CLASSES + 1] = {0}, first = 0;

    model->recipe = old->recipe;
    model->plain = old->plain;
    model->classifier = NB_CLASSIFIER_RBF;
    model->n_features = model->n_axes = width;
    model->n_classes = k;
    model->classes = g_new0(char *, k + 1);
    *rbf = old->rbf;
    rbf->centres = g_new(float, rbf->n_centres *width);
    rbf->weights = g_new(float, rbf->n_centres *(k - 1));
    rbf->counts = g_new(guint32, k);
    rbf->ranks = g_memdup2(order, k * sizeof *order);
    rbf->biases = g_new(float, n_pairs);
    rbf->slopes = g_new(float, n_pairs);
    rbf->intercepts = g_new(float, n_pairs);
    for (guint c = 0; c < k; c++)
        starts[c + 1] = starts[c] + old->rbf.counts[c];
    for (guint c = 0; c < k; first += rbf->counts[c++]) {
        model->classes[c] = g_strdup(old->classes[order[c]]);
        rbf->counts[c] = old->rbf.counts[order[c]];
        memcpy(rbf->centres + first * width, old->rbf.centres + starts[order[c]] * width,
               rbf->counts[c] * width * sizeof(float));
        reorder_class(&old->rbf, starts[order[c]], rbf, first, c, order, k);
    }
    return model;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer data)
{
    const NbModel *model = data;

    return strcmp(model->classes[*(const guint32 *)a], model->classes[*(const guint32 *)b]);
}

static int compare_ranks(gconstpointer a, gconstpointer b, gpointer data)
{
    const guint32 *ranks = ((const NbModel *)data)->rbf.ranks;

    return ranks ? (int)ranks[*(const guint32 *)a] - (int)ranks[*(const guint32 *)b] : 0;
}

static NbModel *sort_classes(const NbModel *model, GCompareDataFunc compare)
{
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint32));

    for (guint32 c = 0; c < model->n_classes; c++)
        g_array_append_val(order, c);
    g_array_sort_with_data(order, compare, (gpointer)model);
    return reorder(model, &g_array_index(order, guint32, 0));
}

NbModel *nb_reorder_by_name(const NbModel *model)
{
    return sort_classes(model, compare_names);
}

NbModel *nb_reorder_by_rank(const NbModel *model)
{
    return sort_classes(model, compare_ranks);
}
