/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How well a model labels samples whose classes are known. */
#include "learn/evaluate.h"

#include "engine/decide.h"
#include "model/names.h"

#include <math.h>

static void match_classes(NbEvaluation *e, const NbModel *model, const NbDataset *dataset)
{
    guint64 counts[NB_MAX_CLASSES];
    int indices[NB_MAX_CLASSES] = {0};

    nb_dataset_count(dataset, counts);
    e->classes = g_new0(char *, model->n_classes + dataset->n_classes + 1);
    for (; e->n_classes < model->n_classes; e->n_classes++)
        e->classes[e->n_classes] = g_strdup(model->classes[e->n_classes]);
    for (guint c = 0; c < dataset->n_classes; c++) {
        indices[c] = nb_class_index(model->classes, dataset->classes[c]);
        if (indices[c] < 0 && counts[c] > 0) {
            indices[c] = (int)e->n_classes;
            e->classes[e->n_classes++] = g_strdup(dataset->classes[c]);
        }
    }
    for (gsize i = 0; i < e->n_samples; i++)
        e->truth[i] = (gint16)indices[dataset->labels[i]];
}

/* Naeini, Cooper and Hauskrecht, 2015. */
static double find_calibration_error(const NbEvaluation *e)
{
    double gaps[NB_CALIBRATION_BINS] = {0}, total = 0;

    for (gsize i = 0; i < e->n_samples; i++) {
        const double place = (double)e->confidence[i] * NB_CALIBRATION_BINS;
        const int bin = place > 0 ? (int)MIN(place, NB_CALIBRATION_BINS - 1) : 0;

        gaps[bin] += (double)e->confidence[i] - (e->labels[i] == e->truth[i]);
    }
    for (int bin = 0; bin < NB_CALIBRATION_BINS; bin++)
        total += fabs(gaps[bin]);
    return total / (double)e->n_samples;
}

static double ratio(guint64 part, guint64 whole)
{
    return whole ? (double)part / (double)whole : NAN;
}

static void tally(NbEvaluation *e)
{
    guint64 n_right = 0, n_unknown = 0, n_present = 0;

    for (gsize i = 0; i < e->n_samples; i++) {
        e->figures[e->truth[i]].n_samples++;
        if (e->labels[i] == NB_LABEL_UNKNOWN) {
            e->figures[e->truth[i]].n_unknown++;
        } else {
            e->figures[e->labels[i]].n_predicted++;
            e->confusion[e->truth[i] * e->n_classes + e->labels[i]]++;
        }
    }
    for (guint c = 0; c < e->n_classes; c++) {
        NbClassFigures *figures = &e->figures[c];
        const guint64 right = e->confusion[c * e->n_classes + c];

        figures->precision = ratio(right, figures->n_predicted);
        figures->recall = ratio(right, figures->n_samples);
        figures->true_coverage = ratio(figures->n_samples, e->n_samples);
        figures->predicted_coverage = ratio(figures->n_predicted, e->n_samples);
        n_right += right;
        n_unknown += figures->n_unknown;
        n_present += figures->n_samples > 0;
        e->mean_recall += figures->n_samples ? figures->recall : 0;
    }
    e->mean_recall /= (double)n_present;
    e->accuracy = ratio(n_right, e->n_samples);
    e->unknown = ratio(n_unknown, e->n_samples);
}

NbEvaluation *nb_evaluate(NbEngine *engine, NbModel *model, const NbDataset *dataset,
                          double threshold, double novelty)
{
    NbEvaluation *e = g_new0(NbEvaluation, 1);
    g_autofree float *distances = g_new(float, dataset->n_samples);

    e->n_samples = dataset->n_samples;
    e->truth = g_new(gint16, e->n_samples);
    e->labels = g_new(gint16, e->n_samples);
    e->confidence = g_new(float, e->n_samples);
    match_classes(e, model, dataset);
    e->figures = g_new0(NbClassFigures, e->n_classes);
    e->confusion = g_new0(guint64, (gsize)e->n_classes * e->n_classes);

    const NbOutput output = {
        .labels = e->labels, .confidence = e->confidence, .distance = distances};

    nb_engine_score(engine, model, dataset->features, e->n_samples, &output);
    e->calibration_error = find_calibration_error(e);
    e->untypical = ratio(nb_decide(model, threshold, novelty, &output, e->n_samples), e->n_samples);
    tally(e);
    return e;
}

void nb_evaluation_free(NbEvaluation *evaluation)
{
    if (!evaluation)
        return;
    g_strfreev(evaluation->classes);
    g_free(evaluation->figures);
    g_free(evaluation->confusion);
    g_free(evaluation->truth);
    g_free(evaluation->labels);
    g_free(evaluation->confidence);
    g_free(evaluation);
}

typedef struct Mistake {
    gsize sample;
    float confidence;
    gboolean repeats; /* Worse ones have used up its confusion's share. */
} Mistake;

static int compare_mistakes(gconstpointer first, gconstpointer second)
{
    const Mistake *a = first, *b = second;

    if (a->repeats != b->repeats)
        return a->repeats - b->repeats;
    return (a->confidence < b->confidence) - (a->confidence > b->confidence);
}

guint nb_evaluation_worst(const NbEvaluation *evaluation, gsize *samples, guint most)
{
    const NbEvaluation *e = evaluation;
    g_autoptr(GArray) mistakes = g_array_new(FALSE, FALSE, sizeof(Mistake));
    g_autofree guint *seen = g_new0(guint, (gsize)e->n_classes * e->n_classes);

    for (gsize i = 0; i < e->n_samples; i++) {
        if (e->labels[i] >= 0 && e->labels[i] != e->truth[i])
            g_array_append_vals(mistakes, &(Mistake){i, e->confidence[i], FALSE}, 1);
    }
    g_array_sort(mistakes, compare_mistakes);
    for (guint i = 0; i < mistakes->len; i++) {
        Mistake *mistake = &g_array_index(mistakes, Mistake, i);
        const gsize cell = e->truth[mistake->sample] * e->n_classes + e->labels[mistake->sample];

        mistake->repeats = seen[cell]++ >= MAX(most / 4, 1);
    }
    g_array_sort(mistakes, compare_mistakes);
    for (guint i = 0; i < MIN(mistakes->len, most); i++)
        samples[i] = g_array_index(mistakes, Mistake, i).sample;
    return MIN(mistakes->len, most);
}
