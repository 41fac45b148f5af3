/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Views of a dataset's samples, sorted by class. */
#include "learn/samples.h"

#include "learn/linear.h"

#include <string.h>

/* A draw leaves a class at least this many. */
#define SMALL_CLASS 20
#define ENOUGH_HELD_OUT 4000

static gboolean is_chosen(const NbDataset *dataset, const NbFolds *folds, guint held_out,
                          gsize sample)
{
    return !(dataset->probing && dataset->augmented[sample]) &&
           (held_out == NB_FOLD_NONE || folds->of[sample] != held_out);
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

NbSamples *nb_samples_new(const NbDataset *dataset, const NbFolds *folds, guint held_out,
                          gsize most)
{
    NbSamples *rows = g_new0(NbSamples, 1);
    guint64 available[NB_MAX_CLASSES] = {0};
    gsize seen[NB_MAX_CLASSES] = {0}, kept[NB_MAX_CLASSES] = {0};

    *rows = (NbSamples){dataset, dataset->features, dataset->n_features,
                        .n_classes = dataset->n_classes, .n_folds = folds ? folds->n_folds : 0};
    for (gsize i = 0; i < dataset->n_samples; i++)
        available[dataset->labels[i]] += is_chosen(dataset, folds, held_out, i);
    const guint64 cap = find_class_cap(available, dataset->n_classes, most);

    for (guint c = 0; c < dataset->n_classes; c++) {
        rows->starts[c + 1] = rows->starts[c] + MIN(available[c], cap);
        rows->cost_factors[c] = 1;
    }
    rows->n = rows->starts[dataset->n_classes];
    rows->at = g_new(NbSample, rows->n);
    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint c = dataset->labels[i];
        const gsize wanted = nb_samples_count(rows, c);

        if (is_chosen(dataset, folds, held_out, i) && kept[c] < wanted &&
            seen[c]++ == nb_thin(kept[c], wanted, available[c]))
            rows->at[rows->starts[c] + kept[c]++] =
                (NbSample){i, c, folds ? folds->of[i] : NB_FOLD_NONE, !dataset->augmented[i]};
    }
    return rows;
}

void nb_samples_free(NbSamples *samples)
{
    g_free(samples->at);
    g_free(samples->mean);
    g_free(samples);
}

void nb_moments(const float *values, const NbSample *at, gsize n, gsize width, double *mean,
                double *variance)
{
    memset(mean, 0, width * sizeof(*mean));
    memset(variance, 0, width * sizeof(*variance));
    if (n == 0)
        return;
    /* Sums about the first row lose nothing to a large offset. */
    const float *origin = values + (at ? at[0].row : 0) * width;

    for (gsize row = 0; row < n; row++) {
        const float *x = values + (at ? at[row].row : row) * width;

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

void nb_samples_measure(NbSamples *samples)
{
    g_autofree double *mean = g_new(double, samples->width);
    g_autofree double *variance = g_new(double, samples->width);

    nb_moments(samples->values, samples->at, samples->n, samples->width, mean, variance);
    samples->mean = g_renew(float, samples->mean, samples->width);
    samples->spread = 0;
    for (guint f = 0; f < samples->width; f++) {
        samples->mean[f] = (float)mean[f];
        samples->spread += variance[f];
    }
    if (samples->spread <= 0)
        samples->spread = 1;
}

/* Takes wanted[class] of each, in their order (Knuth's selection sampling). */
static NbSamples *select_counts(const NbSamples *samples, const guint *wanted, guint64 seed)
{
    NbSamples *view = g_memdup2(samples, sizeof *samples);
    g_autoptr(GRand) rand = nb_rand_new(seed);

    view->mean = g_memdup2(samples->mean, samples->width * sizeof(float));
    view->at = g_new(NbSample, samples->n);
    view->n = 0;
    for (guint c = 0; c < samples->n_classes; c++) {
        const guint end = samples->starts[c + 1];

        view->starts[c + 1] = view->starts[c] + wanted[c];
        for (guint i = samples->starts[c]; view->n < view->starts[c + 1]; i++) {
            if ((guint)g_rand_int_range(rand, 0, (gint32)(end - i)) < view->starts[c + 1] - view->n)
                view->at[view->n++] = samples->at[i];
        }
    }
    return view;
}

NbSamples *nb_samples_of_classes(const NbSamples *samples, const gboolean *chosen)
{
    guint wanted[NB_MAX_CLASSES];

    for (guint c = 0; c < samples->n_classes; c++)
        wanted[c] = chosen[c] ? nb_samples_count(samples, c) : 0;
    return select_counts(samples, wanted, 0);
}

guint nb_samples_drawn(guint count, double share)
{
    return MIN(count, MAX((guint)(count * MIN(share, 1)), SMALL_CLASS));
}

NbSamples *nb_samples_draw(const NbSamples *samples, double share, guint64 seed)
{
    guint wanted[NB_MAX_CLASSES];

    for (guint c = 0; c < samples->n_classes; c++)
        wanted[c] = nb_samples_drawn(nb_samples_count(samples, c), share);
    return select_counts(samples, wanted, seed);
}

guint nb_samples_folds_to_score(const NbSamples *samples)
{
    guint held_out[NB_FOLD_NONE + 1] = {0}, n_folds = 0;

    for (guint i = 0; i < samples->n; i++)
        held_out[samples->at[i].fold] += samples->at[i].scored;
    for (guint total = 0; n_folds < samples->n_folds && total < ENOUGH_HELD_OUT;)
        total += held_out[n_folds++];
    return n_folds;
}
