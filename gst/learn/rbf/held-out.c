/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a machine makes of the samples that it held out: its pairs' calibration, and logits. */
#include "compute/pool.h"
#include "learn/rbf/blas.h"
#include "learn/rbf/machine.h"
#include "learn/rbf/matrix.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

#define NEWTON_ROUNDS 50
/* A Gaussian prior about the uncalibrated line keeps few, or separable, samples from bending it. */
#define SLOPE_PRECISION 0.25
#define INTERCEPT_PRECISION 2.0
#define LEAST_SLOPE 0.5
#define MAX_NEWTON_STEP 0.5
#define MAX_SUMS (1 << 20)

typedef struct Line {
    double slope, intercept;
} Line;

/* Of the log-likelihood, by slope and intercept. */
typedef struct Derivatives {
    double slope, intercept;
    double slope_slope, slope_intercept, intercept_intercept;
} Derivatives;

static void add_class(const NbMachine *machine, guint own, guint other, Line line, Derivatives *sum)
{
    const NbSamples *samples = machine->samples;
    const float *decisions = machine->decisions + nb_pair_column(own, other);

    for (gsize i = samples->starts[own]; i < samples->starts[own + 1]; i++) {
        double f, p;

        if (!samples->at[i].scored || samples->at[i].fold >= machine->n_folds)
            continue;
        f = decisions[i * (samples->n_classes - 1)];
        p = 1 / (1 + exp(-(line.slope * f + line.intercept)));
        sum->slope += ((own < other) - p) * f;
        sum->intercept += (own < other) - p;
        sum->slope_slope += p * (1 - p) * f * f;
        sum->slope_intercept += p * (1 - p) * f;
        sum->intercept_intercept += p * (1 - p);
    }
}

static Line fit_line(const NbMachine *machine, guint a, guint b)
{
    Line line = {NB_UNCALIBRATED_SLOPE, 0};

    for (int round = 0; round < NEWTON_ROUNDS; round++) {
        Derivatives d = {SLOPE_PRECISION * (NB_UNCALIBRATED_SLOPE - line.slope),
                         -INTERCEPT_PRECISION * line.intercept, SLOPE_PRECISION, 0,
                         INTERCEPT_PRECISION};
        double determinant, length;
        Line step;

        add_class(machine, a, b, line, &d);
        add_class(machine, b, a, line, &d);
        determinant = d.slope_slope * d.intercept_intercept - d.slope_intercept * d.slope_intercept;
        step.slope =
            (d.intercept_intercept * d.slope - d.slope_intercept * d.intercept) / determinant;
        step.intercept = (d.slope_slope * d.intercept - d.slope_intercept * d.slope) / determinant;
        length = hypot(step.slope, step.intercept);
        line.slope = fmax(line.slope + step.slope / fmax(length / MAX_NEWTON_STEP, 1), LEAST_SLOPE);
        line.intercept += step.intercept / fmax(length / MAX_NEWTON_STEP, 1);
        if (length < 1e-4 || line.slope == LEAST_SLOPE)
            break;
    }
    return line;
}

void nb_machine_calibrate_pairs(const NbMachine *machine, NbRbf *rbf)
{
    const guint k = machine->samples->n_classes;

    for (guint a = 0, p = 0; a < k; a++) {
        for (guint b = a + 1; b < k; b++, p++) {
            const Line line = fit_line(machine, a, b);

            rbf->slopes[p] = (float)line.slope;
            rbf->intercepts[p] = (float)line.intercept;
        }
    }
}

typedef struct Prediction {
    const NbMachine *machine;
    const NbRbf *rbf;
    guint fold;
    const guint *chosen;
    guint n_chosen, batch;
    float *logits;
} Prediction;

/* Adds to sums[sample of the batch][column] what the support vectors of one class give. */
static void sum_class(const Prediction *prediction, const NbBlock *batch, guint label, float *sums)
{
    const NbMachine *machine = prediction->machine;
    const NbSamples *samples = machine->samples;
    const gsize n_columns = samples->n_classes - 1;
    g_autofree float *tile = g_new(float, (gsize)batch->n *NB_BLOCK_ROWS);
    g_autofree float *weights = g_new(float, NB_BLOCK_ROWS *n_columns);
    g_auto(NbBlock) vectors = {0};

    for (guint i = samples->starts[label], end = samples->starts[label + 1]; i < end; i++) {
        const float *own = nb_machine_weights(machine, prediction->fold, i);

        if (own) {
            memcpy(weights + vectors.n * n_columns, own, n_columns * sizeof(float));
            nb_block_put(&vectors, vectors.n, samples, nb_samples_row(samples, i));
        }
        if (vectors.n == NB_BLOCK_ROWS || (i + 1 == end && vectors.n > 0)) {
            nb_block_gaussians(batch, &vectors, samples, machine->settings.gamma, tile);
            nb_blas_multiply(NB_A_B, batch->n, n_columns, vectors.n, tile, weights, 1, sums);
            vectors.n = 0;
        }
    }
}

/* As NB_RBF_PAIRS defines them, from sums[class * spacing + column]. */
static void couple_pairs(const Prediction *prediction, const float *sums, gsize spacing,
                         float *logits)
{
    const guint k = prediction->machine->samples->n_classes;
    const float *biases = prediction->machine->biases + (gsize)prediction->fold * k * (k - 1) / 2;
    double odds[NB_MAX_CLASSES] = {0};

    for (guint a = 0, p = 0; a < k; a++) {
        for (guint b = a + 1; b < k; b++, p++) {
            const float f = sums[a * spacing + b - 1] + sums[b * spacing + a] + biases[p];
            const double g = prediction->rbf->slopes[p] * f + prediction->rbf->intercepts[p];
            const double ratio = exp(CLAMP(g, -80, 80));

            odds[a] += 1 / ratio;
            odds[b] += ratio;
        }
        logits[a] = (float)-log1p(odds[a]);
    }
}

static void predict_batch(gsize item, gpointer data)
{
    const Prediction *prediction = data;
    const NbSamples *samples = prediction->machine->samples;
    const gsize k = samples->n_classes, first = item * prediction->batch;
    const gsize n = MIN(prediction->batch, prediction->n_chosen - first), spacing = n * (k - 1);
    g_autofree float *sums = g_new0(float, k *spacing);
    g_auto(NbBlock) batch = {0};

    for (guint i = 0; i < n; i++)
        nb_block_put(&batch, i, samples, nb_samples_row(samples, prediction->chosen[first + i]));
    for (guint c = 0; c < k; c++)
        sum_class(prediction, &batch, c, sums + c * spacing);
    for (gsize i = 0; i < n; i++)
        couple_pairs(prediction, sums + i * (k - 1), spacing, prediction->logits + (first + i) * k);
}

void nb_machine_logits(const NbMachine *machine, const NbRbf *rbf, guint fold, const guint *chosen,
                       guint n_chosen, guint n_threads, float *logits)
{
    const guint k = machine->samples->n_classes, batch = MIN(MAX_SUMS / k / k, NB_BLOCK_ROWS);
    Prediction prediction = {machine, rbf, fold, chosen, n_chosen, batch, logits};

    nb_parallel_for((n_chosen + batch - 1) / batch, n_threads, predict_batch, &prediction);
}
