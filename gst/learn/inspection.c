/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws a bounded part of the samples for each fit, and scores the parts that were held out. */
#include "learn/inspection.h"

#include "engine/anomaly.h"
#include "learn/folds.h"
#include "learn/nearest.h"
#include "learn/samples.h"
#include "learn/threshold.h"

#include <math.h>

/* Of each class for one fit, and in a memory. */
#define MAX_SAMPLES 16000
#define MAX_BAD_SAMPLES 4000
/* The most from one bad part, so that a few large defects do not outweigh all small ones. */
#define MAX_SAMPLES_A_DEFECT 16
#define N_CELLS 1024
/* A quick fit has this many times fewer. */
#define QUICK_FACTOR 4
#define QUICK_FOLDS 3
/* With a network, the median score of parts that really differ is above STILL_SCORE. Frames of a
 * still scene score lower, and do not show how it drifts with the next key frame or cloud.
 * STILL_THRESHOLD leaves room for that. */
#define STILL_SCORE 1.2F
#define STILL_THRESHOLD 1.7F

const guint nb_peak_choices[NB_N_PEAK_CHOICES] = {3, 1, 10};

GArray *nb_specimens_new(const NbDataset *dataset)
{
    GArray *specimens = g_array_new(FALSE, FALSE, sizeof(NbSpecimen));

    for (gsize first = 0, end = 0; first < dataset->n_samples; first = end) {
        while (end < dataset->n_samples && dataset->groups[end] == dataset->groups[first] &&
               dataset->augmented[end] == dataset->augmented[first])
            end++;
        const NbSpecimen specimen = {first, end - first, .copy = dataset->augmented[first],
                                     .taught = TRUE};

        g_array_append_val(specimens, specimen);
    }
    return specimens;
}

/* Copies follow their originals, and each is cut as its original is. */
static void cut_good(GArray *specimens)
{
    for (guint i = specimens->len; i-- > 0;) {
        const NbSpecimen whole = g_array_index(specimens, NbSpecimen, i);
        const guint n = MIN(whole.n, NB_DEFAULT_FOLDS);

        if (whole.bad)
            continue;
        g_array_remove_index(specimens, i);
        for (guint fold = 0; fold < n; fold++) {
            NbSpecimen piece = whole;

            piece.first += whole.n * fold / n;
            piece.n = whole.n * (fold + 1) / n - whole.n * fold / n;
            piece.fold = fold;
            g_array_insert_val(specimens, i + fold, piece);
        }
    }
}

static gboolean ensure_folds(GArray *specimens, GError **error)
{
    NbSpecimen *all = (NbSpecimen *)specimens->data;
    guint n_good = 0, folds = 0, rank = 0;
    gsize n_samples = 0;

    for (guint i = 0; i < specimens->len; i++) {
        if (!all[i].bad && !all[i].copy) {
            n_good++;
            n_samples += all[i].n;
            folds |= 1U << all[i].fold % QUICK_FOLDS;
        }
    }
    if (n_samples < 2)
        return nb_fail(error, NB_ERROR_INVALID, "a threshold needs two good examples or more");
    if (n_good == 1) {
        cut_good(specimens);
    } else if (!(folds & (folds - 1))) {
        for (guint i = 0; i < specimens->len; i++) {
            rank += !all[i].bad && !all[i].copy;
            all[i].fold = (guint64)(MAX(rank, 1) - 1) * MIN(n_good, NB_DEFAULT_FOLDS) / n_good;
        }
    }
    return TRUE;
}

static guint count_folds(const NbInspection *inspection)
{
    return inspection->quick ? QUICK_FOLDS : NB_DEFAULT_FOLDS;
}

static void thin_tail(GArray *rows, guint start, guint most)
{
    const guint n = MIN(rows->len - start, most);

    for (guint i = 0; i < n; i++)
        g_array_index(rows, gsize, start + i) =
            g_array_index(rows, gsize, start + nb_thin(i, n, rows->len - start));
    g_array_set_size(rows, start + n);
}

/* The class's samples that may be taught without this fold, as an array of gsize. */
static GArray *list_samples(const NbInspection *inspection, guint label, guint fold)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(gsize));

    for (guint i = 0; i < inspection->specimens->len; i++) {
        const NbSpecimen *specimen = &g_array_index(inspection->specimens, NbSpecimen, i);

        /* Masks are never exact, so the rest of a bad part is not taken for good. */
        if (!specimen->taught || specimen->fold % count_folds(inspection) == fold ||
            (label == inspection->good && specimen->bad))
            continue;
        const guint start = rows->len;

        for (gsize row = specimen->first; row < specimen->first + specimen->n; row++) {
            if (inspection->dataset->labels[row] == label)
                g_array_append_val(rows, row);
        }
        if (specimen->bad)
            thin_tail(rows, start, MAX_SAMPLES_A_DEFECT);
    }
    return rows;
}

static void add_samples(NbDataset *subset, const NbDataset *dataset, const GArray *rows, gsize most)
{
    const gsize n = MIN(rows->len, most);

    for (gsize i = 0; i < n; i++) {
        const gsize row = g_array_index(rows, gsize, nb_thin(i, n, rows->len));

        nb_dataset_append(subset, dataset->features + row * dataset->n_features,
                          dataset->labels[row], dataset->groups[row], dataset->augmented[row]);
    }
}

static NbDataset *draw_samples(const NbInspection *inspection, guint fold, GError **error)
{
    const NbDataset *dataset = inspection->dataset;
    g_autoptr(NbDataset) subset = nb_dataset_new(&dataset->recipe, dataset->n_features);

    for (guint label = 0; label < dataset->n_classes; label++) {
        g_autoptr(GArray) rows = list_samples(inspection, label, fold);
        /* A kind of defect that only this fold has cannot be held out. */
        g_autoptr(GArray) all = rows->len ? NULL : list_samples(inspection, label, NB_FOLD_NONE);

        if (all && all->len == 0) {
            g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                        "\"%s\" covers too little of any tile of %u pixels to be learned; give a "
                        "smaller --tile-size, or paint it wider",
                        dataset->classes[label], dataset->recipe.tile_size);
            return NULL;
        }
        nb_dataset_add_class(subset, dataset->classes[label], NULL);
        add_samples(subset, dataset, all ? all : rows,
                    (label == inspection->good ? MAX_SAMPLES : MAX_BAD_SAMPLES) /
                        (inspection->quick ? QUICK_FACTOR : 1));
    }
    nb_looks_join(&subset->looks, dataset->looks);
    return g_steal_pointer(&subset);
}

static NbModel *fit_without(const NbInspection *inspection, guint fold, GError **error)
{
    g_autoptr(NbDataset) subset = draw_samples(inspection, fold, error);

    if (!subset)
        return NULL;
    NbModel *model =
        inspection->fit
            ? inspection->fit(subset, inspection->data, error)
            : nb_fit_nearest(subset, N_CELLS / (inspection->quick ? QUICK_FACTOR : 1), error);

    if (model)
        model->alarm = (NbAlarm){nb_peak_choices[0], inspection->good, 1};
    return model;
}

static void score(const NbInspection *inspection, NbModel *model, NbSpecimen *specimen)
{
    const NbDataset *dataset = inspection->dataset;
    const gsize n = specimen->n;
    g_autofree float *distances = g_new(float, n), *scores = g_new(float, n);
    g_autofree float *probabilities = g_malloc_n(n, model->n_classes * sizeof(float));
    const NbOutput output = {.distance = distances, .probabilities = probabilities};

    nb_engine_score(inspection->engine, model,
                    dataset->features + specimen->first * dataset->n_features, n, &output);
    nb_rate_samples(model, &output, n, scores);
    for (guint choice = 0; choice < NB_N_PEAK_CHOICES; choice++)
        specimen->scores[choice] = nb_mean_of_peaks(scores, n, nb_peak_choices[choice]);
}

gboolean nb_inspection_hold_out(const NbInspection *inspection, GError **error)
{
    if (!ensure_folds(inspection->specimens, error))
        return FALSE;
    for (guint fold = 0; fold < count_folds(inspection); fold++) {
        g_autoptr(NbModel) model = NULL;

        for (guint i = 0; i < inspection->specimens->len; i++) {
            NbSpecimen *specimen = &g_array_index(inspection->specimens, NbSpecimen, i);

            if (specimen->fold % count_folds(inspection) != fold)
                continue;
            if (!model && !(model = fit_without(inspection, fold, error)))
                return FALSE;
            score(inspection, model, specimen);
        }
    }
    return TRUE;
}

NbModel *nb_inspection_fit(const NbInspection *inspection, GError **error)
{
    return fit_without(inspection, NB_FOLD_NONE, error);
}

GArray *nb_specimen_scores(const GArray *specimens, gboolean bad, gboolean copy, guint choice)
{
    GArray *scores = g_array_new(FALSE, FALSE, sizeof(float));

    for (guint i = 0; i < specimens->len; i++) {
        const NbSpecimen *specimen = &g_array_index(specimens, NbSpecimen, i);

        if (specimen->bad != bad || specimen->copy != copy)
            continue;
        if (bad && i > 0 && specimen[-1].bad && specimen[-1].picture == specimen->picture) {
            float *last = &g_array_index(scores, float, scores->len - 1);

            *last = MAX(*last, specimen->scores[choice]);
        } else {
            g_array_append_val(scores, specimen->scores[choice]);
        }
    }
    nb_scores_sort(scores);
    return scores;
}

float nb_least_threshold(const NbModel *model, const GArray *good)
{
    const gboolean still = model->classifier == NB_CLASSIFIER_NEAREST &&
                           nb_recipe_network(&model->recipe) &&
                           g_array_index(good, float, good->len / 2) < STILL_SCORE;

    return still ? STILL_THRESHOLD : 0;
}

void nb_inspection_set_alarm(NbModel *model, const GArray *specimens, guint choice,
                             double false_alarms)
{
    g_autoptr(GArray) good = nb_specimen_scores(specimens, FALSE, FALSE, choice);
    g_autoptr(GArray) relit = nb_specimen_scores(specimens, FALSE, TRUE, choice);
    g_autoptr(GArray) bad = nb_specimen_scores(specimens, TRUE, FALSE, choice);
    const gboolean has_floor = bad->len == 0 && false_alarms <= NB_DEFAULT_FALSE_ALARMS;

    model->alarm.n_peaks = nb_peak_choices[choice];
    model->alarm.threshold = fmaxf(nb_threshold(good, relit, bad, false_alarms),
                                   has_floor ? nb_least_threshold(model, good) : 0);
}
