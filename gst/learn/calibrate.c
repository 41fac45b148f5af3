/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Temperature scaling. */
#include "learn/calibrate.h"

#include "learn/rows.h"

#include <math.h>

/* The share of labels that is taken to be wrong, so that no one sample decides the result. */
#define STRAY_LABELS 1e-3
/* Of the logarithm of the sharpness: the range that is searched, and its prior deviation. */
#define LEAST_LOG (-5.0)
#define MOST_LOG 3.0
#define PRIOR_DEVIATION 0.7
#define GOLDEN_STEPS 10
#define MAX_LOGITS 250000

typedef struct HeldOut {
    const float *logits;
    const guint8 *labels;
    gsize n_samples, n_used;
    guint n_classes;
    const float *bias;
} HeldOut;

static double sample_loss(const HeldOut *held, gsize sample, float sharpness)
{
    const float *logits = held->logits + sample * held->n_classes;
    float scores[NB_MAX_CLASSES], top = -INFINITY, sum = 0, own = 0;

    for (guint c = 0; c < held->n_classes; c++) {
        scores[c] = sharpness * logits[c] + (held->bias ? held->bias[c] : 0);
        top = MAX(scores[c], top);
    }
    for (guint c = 0; c < held->n_classes; c++) {
        const float odds = scores[c] - top > -20 ? expf(scores[c] - top) : 0;

        sum += odds;
        own = c == held->labels[sample] ? odds : own;
    }
    return -log((sum > 0 ? (1 - STRAY_LABELS) * own / sum : 0) + STRAY_LABELS / held->n_classes);
}

static double total_loss(const HeldOut *held, double log_sharpness)
{
    const float sharpness = (float)exp(log_sharpness);
    double loss = 0;

    for (gsize i = 0; i < held->n_used; i++)
        loss += sample_loss(held, nb_thin(i, held->n_used, held->n_samples), sharpness);
    return loss;
}

static double objective(const HeldOut *held, double log_sharpness)
{
    return total_loss(held, log_sharpness) + pow(log_sharpness / PRIOR_DEVIATION, 2) / 2;
}

/* The loss is not convex, so whole steps find the valley, and a golden section its floor. */
static double find_minimum(const HeldOut *held)
{
    const double ratio = (sqrt(5) - 1) / 2;
    double best = 0, least = INFINITY;

    for (int step = (int)LEAST_LOG; step <= (int)MOST_LOG; step++) {
        const double value = objective(held, step);

        best = value < least ? step : best;
        least = MIN(value, least);
    }
    double near = best - 1, far = best + 1;
    double inner = near + ratio * (far - near), at_inner = objective(held, inner);

    for (int step = 0; step < GOLDEN_STEPS; step++) {
        const double probe = far + ratio * (near - far), at_probe = objective(held, probe);

        if (at_probe < at_inner) {
            far = inner;
            inner = probe;
            at_inner = at_probe;
        } else {
            near = far;
            far = probe;
        }
    }
    return at_inner < least ? inner : best;
}

float nb_calibrate(const float *logits, const guint8 *labels, gsize n_samples, guint n_classes,
                   const float *bias, double *loss)
{
    const gsize n_used = MIN(n_samples, MAX(MAX_LOGITS / n_classes, 5000));
    const HeldOut held = {logits, labels, n_samples, n_used, n_classes, bias};
    const double best = n_classes > 1 ? find_minimum(&held) : 0;

    if (loss)
        *loss = total_loss(&held, best) / (double)MAX(n_used, 1);
    return (float)exp(best);
}
