/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns distances and probabilities into anomalies. Roots and quotients round alike everywhere. */
#include "engine/anomaly.h"

#include <float.h>
#include <math.h>

#define FIRST_CLASS (-NB_LABEL_SKIPPED)

static void rate_by_odds(const NbModel *model, const float *probabilities, gsize n,
                         float *anomalies)
{
    const guint good = model->alarm.good;

    for (gsize i = 0; i < n; i++, probabilities += model->n_classes) {
        float bad = 0;

        for (guint c = 0; c < model->n_classes; c++)
            bad += c == good ? 0 : probabilities[c];
        anomalies[i] = sqrtf(sqrtf(sqrtf(bad / (probabilities[good] + FLT_MIN))));
    }
}

static void rate_by_bounds(const NbModel *model, const NbOutput *output, gsize n,
                           float *restrict anomalies)
{
    float bounds[FIRST_CLASS + NB_MAX_CLASSES];

    bounds[0] = bounds[1] = INFINITY;
    nb_model_novelty_bounds(model, NB_UNTYPICAL_NOVELTY, bounds + FIRST_CLASS);
#pragma GCC unroll 4
    for (gsize i = 0; i < n; i++)
        anomalies[i] = (bounds + FIRST_CLASS)[output->labels[i]];
    for (gsize i = 0; i < n; i++)
        anomalies[i] = sqrtf(output->distance[i] / MAX(anomalies[i], FLT_MIN));
}

void nb_rate_samples(const NbModel *model, const NbOutput *output, gsize n,
                     float *restrict anomalies)
{
    if (nb_anomaly_needs_probabilities(model)) {
        rate_by_odds(model, output->probabilities, n, anomalies);
    } else if (model->alarm.n_peaks) {
        for (gsize i = 0; i < n; i++)
            anomalies[i] = sqrtf(output->distance[i]);
    } else {
        rate_by_bounds(model, output, n, anomalies);
    }
    const float scale = model->alarm.n_peaks ? 1 / model->alarm.threshold : 1;

    for (gsize i = 0; i < n; i++)
        anomalies[i] = MIN(anomalies[i] * scale, NB_MAX_ANOMALY);
}

float nb_mean_of_peaks(const float *values, gsize n, guint n_peaks)
{
    float peaks[NB_MAX_PEAKS] = {0}, sum = 0; /* Descending. */
    guint n_found = 0;

    for (gsize i = 0; i < n; i++) {
        guint place = n_peaks - 1;

        if (values[i] <= peaks[place])
            continue;
        for (; place > 0 && peaks[place - 1] < values[i]; place--)
            peaks[place] = peaks[place - 1];
        peaks[place] = values[i];
    }
    for (; n_found < n_peaks && peaks[n_found] > 0; n_found++)
        sum += peaks[n_found];
    return sum / (float)MAX(n_found, 1);
}

float nb_rate_part(const NbModel *model, const gint16 *labels, const float *anomalies, gsize n)
{
    guint n_examined = 0, n_above = 0;

    if (model->alarm.n_peaks)
        return nb_mean_of_peaks(anomalies, n, model->alarm.n_peaks);
    for (gsize i = 0; i < n; i++) {
        n_examined += labels[i] != NB_LABEL_SKIPPED;
        n_above += anomalies[i] > 1;
    }
    if (n_examined == 1)
        return nb_mean_of_peaks(anomalies, n, 1);
    return (float)n_above / MAX(NB_UNTYPICAL_SHARE * (float)n_examined, 1);
}

void nb_reject_anomalies(const NbModel *model, const float *anomalies, gsize n, gint16 *labels,
                         guint8 *untypical)
{
    for (gsize i = 0; model->classifier == NB_CLASSIFIER_NEAREST && i < n; i++) {
        if (anomalies[i] > 1) {
            labels[i] = NB_LABEL_UNKNOWN;
            untypical[i] = 1;
        }
    }
}
