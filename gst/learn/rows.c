/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A choice of a dataset's samples, sorted by class. */
#include "learn/rows.h"

#include <string.h>

static gboolean is_chosen(const NbFolds *folds, guint held_out, gsize sample)
{
    return !folds || folds->of[sample] != held_out;
}

/* The most rows that a class may keep, at least 1, for a total within `most`. */
static guint64 find_class_cap(const guint64 *counts, guint n_classes, gsize most)
{
    guint64 low = 1, high = MIN(most, G_MAXUINT32);

    while (low < high) {
        const guint64 cap = (low + high + 1) / 2;
        guint64 total = 0;

        for (guint c = 0; c < n_classes; c++)
            total += MIN(counts[c], cap);
        if (total <= most)
            low = cap;
        else
            high = cap - 1;
    }
    return low;
}

NbRows *nb_rows_new(const NbDataset *dataset, const NbFolds *folds, guint held_out, gsize most)
{
    NbRows *rows = g_new0(NbRows, 1);
    guint64 available[NB_MAX_CLASSES] = {0};
    gsize seen[NB_MAX_CLASSES] = {0}, kept[NB_MAX_CLASSES] = {0};

    rows->dataset = dataset;
    for (gsize i = 0; i < dataset->n_samples; i++)
        available[dataset->labels[i]] += is_chosen(folds, held_out, i);
    const guint64 cap = find_class_cap(available, dataset->n_classes, most);

    for (guint c = 0; c < dataset->n_classes; c++)
        rows->starts[c + 1] = rows->starts[c] + MIN(available[c], cap);
    rows->n = rows->starts[dataset->n_classes];
    rows->index = g_new(gsize, rows->n);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint c = dataset->labels[i];
        const gsize wanted = nb_rows_in_class(rows, c);

        if (is_chosen(folds, held_out, i) && kept[c] < wanted &&
            seen[c]++ == nb_thin(kept[c], wanted, available[c]))
            rows->index[rows->starts[c] + kept[c]++] = i;
    }
    return rows;
}

void nb_rows_free(NbRows *rows)
{
    if (rows)
        g_free(rows->index);
    g_free(rows);
}

void nb_moments(const float *values, const gsize *index, gsize n, gsize width, double *mean,
                double *variance)
{
    memset(mean, 0, width * sizeof(*mean));
    memset(variance, 0, width * sizeof(*variance));
    if (n == 0)
        return;
    /* Sums about the first row lose nothing to a large offset. */
    const float *origin = values + (index ? index[0] : 0) * width;

    for (gsize row = 0; row < n; row++) {
        const float *x = values + (index ? index[row] : row) * width;

        for (gsize f = 0; f < width; f++) {
            const double d = (double)x[f] - origin[f];

            mean[f] += d;
            variance[f] += d * d;
        }
    }
    for (gsize f = 0; f < width; f++) {
        const double shift = mean[f] / (double)n;

        mean[f] = origin[f] + shift;
        variance[f] = MAX(variance[f] / (double)n - shift * shift, 0);
    }
}
