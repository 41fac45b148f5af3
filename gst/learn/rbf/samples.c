/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Views of samples, sorted by class. */
#include "learn/rbf/samples.h"

#include "learn/random.h"
#include "learn/rbf/loops.h"

#include <string.h>

/* A draw leaves a class at least this many. */
#define SMALL_CLASS 20
#define ENOUGH_HELD_OUT 4000
/* Up to this gamma * spread, the matrix is right to about 1e-5. */
#define MAX_SCALED_SPREAD 50

NbSamples *nb_samples_new(const NbDataset *dataset, const NbFolds *folds, const float *values,
                          guint width)
{
    NbSamples *samples = g_new0(NbSamples, 1);
    guint32 next[NB_MAX_CLASSES] = {0};

    samples->values = values;
    samples->width = width;
    samples->n = dataset->n_samples;
    samples->n_classes = dataset->n_classes;
    samples->n_folds = folds ? folds->n_folds : 0;
    samples->at = g_new0(NbSample, samples->n);
    for (guint i = 0; i < samples->n; i++)
        samples->starts[dataset->labels[i] + 1]++;
    for (guint c = 0; c < samples->n_classes; c++) {
        samples->starts[c + 1] += samples->starts[c];
        samples->cost_factors[c] = 1;
        next[c] = samples->starts[c];
    }
    for (guint i = 0; i < samples->n; i++) {
        NbSample *sample = &samples->at[next[dataset->labels[i]]++];

        sample->row = i;
        sample->label = dataset->labels[i];
        sample->fold = samples->n_folds ? folds->of[i] : NB_FOLD_NONE;
        sample->scored = !dataset->augmented[i];
    }
    nb_samples_measure(samples);
    return samples;
}

void nb_samples_free(NbSamples *samples)
{
    g_free(samples->at);
    g_free(samples->mean);
    g_free(samples);
}

void nb_samples_measure(NbSamples *samples)
{
    const guint width = samples->width;
    const float *origin = nb_samples_row(samples, 0);
    g_autofree double *sums = g_new0(double, width);
    g_autofree double *squares = g_new0(double, width);

    for (guint i = 0; i < samples->n; i++) {
        const float *row = nb_samples_row(samples, i);

        for (guint f = 0; f < width; f++) {
            const double offset = (double)row[f] - origin[f];

            sums[f] += offset;
            squares[f] += offset * offset;
        }
    }
    samples->mean = g_renew(float, samples->mean, width);
    samples->spread = 0;
    for (guint f = 0; f < width; f++) {
        const double mean = sums[f] / samples->n;

        samples->mean[f] = (float)(origin[f] + mean);
        samples->spread += squares[f] / samples->n - mean * mean;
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

void nb_samples_centre(const NbSamples *samples, const float *row, float *out)
{
    memcpy(out, row, samples->width * sizeof(float));
    nb_loops()->add_scaled(out, samples->mean, -1, samples->width);
}

gboolean nb_samples_need_differences(const NbSamples *samples, double gamma)
{
    return gamma * samples->spread > MAX_SCALED_SPREAD;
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
