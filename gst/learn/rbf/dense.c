/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places a budget of centres and fits their output layer. */
#include "learn/rbf/dense.h"

#include "compute/pool.h"
#include "learn/kmeans.h"
#include "learn/rbf/blas.h"
#include "learn/rbf/lbfgs.h"
#include "learn/rbf/matrix.h"

#include <math.h>
#include <string.h>

/* K-means sees at most this many samples a centre. */
#define POINTS_A_CENTRE 100
/* Added to the centres' own kernel matrix, so that no weight grows too large for a float. */
#define RIDGE 1e-3
/* A guess at p (1 - p), by which the data's curvature counts in the preconditioner. */
#define TYPICAL_VARIANCE 0.02
#define MAX_STEPS 200
#define TOLERANCE 5e-4
/* Sums are made in this many parts, whatever the number of threads. */
#define N_PARTS 16

/* A term is a centre's Gaussian or, last of all, the constant 1. */
struct NbDense {
    const NbSamples *samples;
    guint n_threads;
    guint64 seed;
    guint quotas[NB_MAX_CLASSES], firsts[NB_MAX_CLASSES];
    guint n_centres, n_terms;
    float *centres; /* [centre][width] */

    NbRbfSettings settings;
    guint fold;
    float *terms;     /* [sample][term] */
    float *penalty;   /* [term][term] */
    double *factor;   /* [term][term]: of the preconditioner */
    float *weights;   /* [class][term] */
    float *logits;    /* [sample][class] */
    float *gradients; /* [part][class][term] */
    double losses[N_PARTS];
};

/* Each centre goes to the class that then has fewest for the root of its size. */
static void share_out(NbDense *dense, guint budget)
{
    const NbSamples *samples = dense->samples;

    for (guint given = 0; given < MIN(budget, samples->n); given++) {
        double most = 0;
        guint neediest = 0;

        for (guint c = 0; c < samples->n_classes; c++) {
            const guint count = nb_samples_count(samples, c), quota = dense->quotas[c];
            const double need = quota < count ? sqrt(count) / (quota + 1e-6) : 0;

            neediest = need > most ? c : neediest;
            most = MAX(most, need);
        }
        dense->quotas[neediest]++;
    }
    for (guint c = 1; c < samples->n_classes; c++)
        dense->firsts[c] = dense->firsts[c - 1] + dense->quotas[c - 1];
}

static void cluster_class(gsize c, gpointer data)
{
    NbDense *dense = data;
    const NbSamples *samples = dense->samples;
    const gsize width = samples->width, count = nb_samples_count(samples, c);
    const gsize n_points = MIN(count, (gsize)dense->quotas[c] * POINTS_A_CENTRE);
    g_autofree float *points = g_new(float, n_points *width);

    for (gsize i = 0; i < n_points; i++)
        memcpy(points + i * width,
               nb_samples_row(samples, samples->starts[c] + i * count / n_points),
               width * sizeof(float));
    if (n_points > 0)
        dense->quotas[c] = nb_kmeans(points, n_points, width, dense->quotas[c], dense->seed,
                                     dense->centres + dense->firsts[c] * width, NULL);
}

NbDense *nb_dense_new(const NbSamples *samples, guint budget, guint64 seed, guint n_threads)
{
    const gsize width = samples->width, k = samples->n_classes;
    NbDense *dense = g_new0(NbDense, 1);
    gsize n_terms;

    *dense = (NbDense){.samples = samples, .n_threads = n_threads, .seed = seed};
    budget = MIN(budget, NB_MAX_DENSE_CENTRES);
    dense->centres = g_new(float, budget *width);
    share_out(dense, budget);
    nb_parallel_for(k, n_threads, cluster_class, dense);
    for (guint c = 0; c < k; dense->n_centres += dense->quotas[c++])
        memmove(dense->centres + dense->n_centres * width,
                dense->centres + dense->firsts[c] * width,
                dense->quotas[c] * width * sizeof(float));

    n_terms = dense->n_terms = dense->n_centres + 1;
    dense->terms = g_new(float, samples->n *n_terms);
    dense->penalty = g_new0(float, n_terms *n_terms);
    dense->factor = g_new(double, n_terms *n_terms);
    dense->weights = g_new(float, k *n_terms);
    dense->logits = g_new(float, samples->n *k);
    dense->gradients = g_new(float, N_PARTS *k *n_terms);
    return dense;
}

void nb_dense_free(NbDense *dense)
{
    g_free(dense->centres);
    g_free(dense->terms);
    g_free(dense->penalty);
    g_free(dense->factor);
    g_free(dense->weights);
    g_free(dense->logits);
    g_free(dense->gradients);
    g_free(dense);
}

double nb_dense_share(const NbSamples *samples, guint budget, const NbSolverParams *params)
{
    const double n_numbers = MIN(budget, NB_MAX_DENSE_CENTRES) + 1 + samples->n_classes;

    return fmin(1, (double)nb_solver_host_bytes(params) / sizeof(float) / n_numbers / samples->n);
}

static void fill_centres(NbBlock *block, const NbDense *dense, gsize first)
{
    for (gsize i = first; i < MIN(first + NB_BLOCK_ROWS, dense->n_centres); i++)
        nb_block_put(block, i - first, dense->samples, dense->centres + i * dense->samples->width);
}

/* Fills the centres' columns of out[row of the block][term]. */
static void measure_block(const NbDense *dense, const NbBlock *rows, float *out)
{
    g_autofree float *tile = g_new(float, (gsize)rows->n *NB_BLOCK_ROWS);
    g_auto(NbBlock) centres = {0};

    for (gsize first = 0; first < dense->n_centres; first += NB_BLOCK_ROWS) {
        fill_centres(&centres, dense, first);
        nb_block_gaussians(rows, &centres, dense->samples, dense->settings.gamma, tile);
        for (gsize i = 0; i < rows->n; i++)
            memcpy(out + i * dense->n_terms + first, tile + i * centres.n,
                   centres.n * sizeof(float));
    }
}

static void measure_samples(gsize item, gpointer data)
{
    const NbDense *dense = data;
    const gsize first = item * NB_BLOCK_ROWS, n_terms = dense->n_terms;
    g_auto(NbBlock) rows = {0};

    nb_block_fill(&rows, dense->samples, first, MIN(NB_BLOCK_ROWS, dense->samples->n - first));
    measure_block(dense, &rows, dense->terms + first * n_terms);
    for (gsize i = first; i < first + rows.n; i++)
        dense->terms[i * n_terms + dense->n_centres] = 1;
}

static void measure_penalty(NbDense *dense)
{
    const gsize n_terms = dense->n_terms;
    g_auto(NbBlock) rows = {0};

    for (gsize first = 0; first < dense->n_centres; first += NB_BLOCK_ROWS) {
        fill_centres(&rows, dense, first);
        measure_block(dense, &rows, dense->penalty + first * n_terms);
    }
    for (gsize t = 0; t < n_terms; t++)
        dense->penalty[t * n_terms + t] = (float)(RIDGE + (t < dense->n_centres));
}

/* The Hessian, were every sample as doubtful as any other. Some of them suffice to tell it. */
static void factor_preconditioner(NbDense *dense)
{
    const gsize n_terms = dense->n_terms, n = dense->samples->n;
    const gsize n_used = MIN(n, 16 * n_terms);
    const double scale = sqrt(TYPICAL_VARIANCE * (double)n / (double)n_used);
    g_autofree double *rows = g_new(double, NB_BLOCK_ROWS *n_terms);
    double jitter = 0;

    do {
        for (gsize i = 0; i < n_terms * n_terms; i++)
            dense->factor[i] =
                dense->penalty[i] / dense->settings.cost + (i % (n_terms + 1) ? 0 : jitter);
        for (gsize first = 0; first < n_used; first += NB_BLOCK_ROWS) {
            const gsize n_rows = MIN(NB_BLOCK_ROWS, n_used - first);

            for (gsize i = 0; i < n_rows; i++) {
                const float *terms = dense->terms + (first + i) * n / n_used * n_terms;

                for (gsize t = 0; t < n_terms; t++)
                    rows[i * n_terms + t] = scale * terms[t];
            }
            nb_blas_add_gram(n_rows, n_terms, rows, dense->factor);
        }
        jitter = MAX(100 * jitter, 1e-8);
    } while (!nb_blas_factor(n_terms, dense->factor) && isfinite(jitter));
}

/* Returns a sample's weighted loss, and fills errors[class] with its gradient by the logits. */
static double softmax_loss(const float *logits, guint k, guint label, float weight, float *errors)
{
    float most = logits[0], sum = 0;

    for (guint c = 1; c < k; c++)
        most = MAX(most, logits[c]);
    for (guint c = 0; c < k; c++)
        sum += errors[c] = expf(MAX(logits[c] - most, NB_LEAST_EXPONENT / 2));
    for (guint c = 0; c < k; c++)
        errors[c] = weight * (errors[c] / sum - (float)(c == label));
    return weight * (logf(sum) + most - logits[label]);
}

static void evaluate_part(gsize part, gpointer data)
{
    NbDense *dense = data;
    const NbSamples *samples = dense->samples;
    const gsize k = samples->n_classes, n_terms = dense->n_terms;
    const gsize end = (part + 1) * samples->n / N_PARTS;
    g_autofree float *errors = g_new(float, NB_BLOCK_ROWS *k);
    float *gradient = dense->gradients + part * k * n_terms;
    double loss = 0;

    memset(gradient, 0, k * n_terms * sizeof(float));
    for (gsize first = part * samples->n / N_PARTS; first < end; first += NB_BLOCK_ROWS) {
        const guint n = MIN(NB_BLOCK_ROWS, end - first);
        const float *terms = dense->terms + first * n_terms;
        float *logits = dense->logits + first * k;

        nb_blas_multiply(NB_A_BT, n, k, n_terms, terms, dense->weights, 0, logits);
        for (gsize i = 0; i < n; i++) {
            const NbSample *sample = &samples->at[first + i];
            const float weight =
                nb_sample_held_out(sample, dense->fold) ? 0 : samples->cost_factors[sample->label];

            loss += softmax_loss(logits + i * k, k, sample->label, weight, errors + i * k);
        }
        nb_blas_multiply(NB_AT_B, k, n_terms, n, errors, terms, 1, gradient);
    }
    dense->losses[part] = loss;
}

static double evaluate(const double *x, double *gradient, gpointer data)
{
    NbDense *dense = data;
    const gsize k = dense->samples->n_classes, n = k * dense->n_terms;
    g_autofree float *pull = g_new(float, n);
    double value = 0;

    for (gsize i = 0; i < n; i++)
        dense->weights[i] = (float)x[i];
    nb_blas_multiply(NB_A_B, k, dense->n_terms, dense->n_terms, dense->weights, dense->penalty, 0,
                     pull);
    for (gsize i = 0; i < n; i++) {
        gradient[i] = pull[i] / dense->settings.cost;
        value += x[i] * gradient[i] / 2;
    }
    nb_parallel_for(N_PARTS, dense->n_threads, evaluate_part, dense);
    for (gsize part = 0; part < N_PARTS; part++) {
        value += dense->losses[part];
        for (gsize i = 0; i < n; i++)
            gradient[i] += dense->gradients[part * n + i];
    }
    return value;
}

static void precondition(double *vector, gpointer data)
{
    const NbDense *dense = data;

    nb_blas_solve(dense->n_terms, dense->factor, dense->samples->n_classes, vector);
}

const float *nb_dense_fit(NbDense *dense, NbRbfSettings settings, guint fold)
{
    const gsize n = (gsize)dense->samples->n_classes * dense->n_terms;
    const NbObjective objective = {n, evaluate, precondition, dense};
    const NbRbfSettings before = dense->settings;
    g_autofree double *x = g_new0(double, 2 * n);

    dense->settings = settings;
    dense->fold = fold;
    if (settings.gamma != before.gamma) {
        nb_parallel_for((dense->samples->n + NB_BLOCK_ROWS - 1) / NB_BLOCK_ROWS, dense->n_threads,
                        measure_samples, dense);
        measure_penalty(dense);
    }
    if (settings.gamma != before.gamma || settings.cost != before.cost)
        factor_preconditioner(dense);
    nb_minimise(&objective, x, MAX_STEPS, TOLERANCE);
    /* The last point tried need not be the one that was kept. */
    evaluate(x, x + n, dense);
    return dense->logits;
}

void nb_dense_export(const NbDense *dense, NbRbf *rbf)
{
    const gsize k = dense->samples->n_classes, n_centres = dense->n_centres;

    *rbf = (NbRbf){
        .layer = NB_RBF_DENSE,
        .n_centres = n_centres,
        .gamma = (float)dense->settings.gamma,
        .cost = (float)dense->settings.cost,
        .centres = g_memdup2(dense->centres, n_centres * dense->samples->width * sizeof(float)),
        .weights = g_new(float, n_centres *k),
        .biases = g_new(float, k),
    };
    for (gsize c = 0; c < k; c++) {
        for (gsize centre = 0; centre < n_centres; centre++)
            rbf->weights[centre * k + c] = dense->weights[c * dense->n_terms + centre];
        rbf->biases[c] = dense->weights[c * dense->n_terms + n_centres];
    }
}
