/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a sample is unknown, when it is untypical, and when a frame is unfamiliar. */
#include "engine/decide.h"

#include "engine/anomaly.h"

#include <math.h>

#define FIRST_CLASS (-NB_LABEL_SKIPPED)
#define MOST_AREAS_LOOKED_AT 8

/* The label of unknown has every bit set, so the loops need no branch that a noisy picture would
 * make unpredictable. */
G_STATIC_ASSERT(NB_LABEL_UNKNOWN == -1);

void nb_decider_init(NbDecider *decider, const NbModel *model, double threshold, double novelty)
{
    *decider = (NbDecider){(float)threshold, novelty, {INFINITY, INFINITY}, {INFINITY, INFINITY}};
    nb_model_novelty_bounds(model, NB_UNTYPICAL_NOVELTY, decider->untypical_bounds + FIRST_CLASS);
    nb_model_novelty_bounds(model, novelty, decider->novelty_bounds + FIRST_CLASS);
}

void nb_reject_novel(const NbDecider *decider, const NbOutput *output, gsize n,
                     guint8 *restrict untypical)
{
    gint16 *restrict labels = output->labels;
    const float *distances = output->distance;

#pragma GCC unroll 4
    for (gsize i = 0; i < n; i++)
        untypical[i] = distances[i] > (decider->untypical_bounds + FIRST_CLASS)[labels[i]];
    if (decider->novelty == NB_UNTYPICAL_NOVELTY) {
        for (gsize i = 0; i < n; i++)
            labels[i] |= -untypical[i];
    } else if (decider->novelty > 0) {
#pragma GCC unroll 4
        for (gsize i = 0; i < n; i++)
            labels[i] |= -(distances[i] > (decider->novelty_bounds + FIRST_CLASS)[labels[i]]);
    }
}

void nb_reject_unsure(const NbDecider *decider, const NbOutput *output, gsize n)
{
    gint16 *restrict labels = output->labels;

    if (decider->threshold == 0)
        return;
    for (gsize i = 0; i < n; i++)
        labels[i] |= -((output->confidence[i] < decider->threshold) & (labels[i] >= 0));
}

/* A model that was taught on crops resembles the regions, and not the whole frame. */
gboolean nb_is_unfamiliar(const NbModel *model, const NbPicture *frame, const NbInput *input)
{
    if (!model->looks || nb_looks_include(model->looks, frame))
        return FALSE;
    const gsize n = MIN(input->n_areas, MOST_AREAS_LOOKED_AT);
    gsize n_familiar = 0;

    for (gsize i = 0; i < n; i++) {
        const NbArea *area = &input->areas[i * input->n_areas / n];
        const NbPicture crop = nb_picture_crop(&input->pictures[area->picture], area->rect);

        n_familiar += nb_looks_include(model->looks, &crop);
    }
    return 2 * n_familiar <= n;
}

gsize nb_decide(const NbModel *model, double threshold, double novelty, const NbOutput *output,
                gsize n)
{
    g_autofree guint8 *untypical = g_malloc(n);
    gsize n_untypical = 0;
    NbDecider decider;

    nb_decider_init(&decider, model, threshold, novelty);
    nb_reject_novel(&decider, output, n, untypical);
    if (model->classifier == NB_CLASSIFIER_NEAREST) {
        g_autofree float *anomalies = g_new(float, n);

        nb_rate_samples(model, output, n, anomalies);
        nb_reject_anomalies(model, anomalies, n, output->labels, untypical);
    }
    nb_reject_unsure(&decider, output, n);
    for (gsize i = 0; i < n; i++)
        n_untypical += untypical[i];
    return n_untypical;
}
