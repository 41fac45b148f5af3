/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels' scores against model/model.h's formulas, worked in double precision with libm. */
#include "samples.h"

#include <math.h>

#define N_SAMPLES 150
#define N_FEATURES 13
#define MOST_CLASSES 8

typedef struct Scores {
    double logits[MOST_CLASSES], distances[MOST_CLASSES], votes[MOST_CLASSES];
} Scores;

static void transform(const NbModel *model, const float *x, double *z)
{
    for (guint axis = 0; axis < model->n_axes; axis++) {
        for (guint i = 0; i < N_FEATURES; i++) {
            const double entry =
                model->matrix ? model->matrix[axis * N_FEATURES + i] : (float)(i == axis);

            z[axis] += entry * ((double)x[i] - model->offset[i]) * model->scale[i];
        }
    }
}

static void score_mixture(const NbModel *model, const double *z, Scores *scores)
{
    const NbMixture *mixture = &model->mixture;

    for (guint label = 0, g = 0; label < model->n_classes && mixture->n_gaussians; label++) {
        double sum = 0, best = -INFINITY;

        for (const guint end = g + mixture->counts[label]; g < end; g++) {
            double q = 0;

            for (guint axis = 0, at = g * mixture->n_axes; axis < mixture->n_axes; axis++, at++)
                q += pow((z[axis] - mixture->means[at]) * mixture->inverse_deviations[at], 2);
            sum += exp(mixture->log_weights[g] - q / 2);
            scores->distances[label] =
                mixture->log_weights[g] - q / 2 > best ? q : scores->distances[label];
            best = MAX(best, mixture->log_weights[g] - q / 2);
        }
        scores->logits[label] = log(sum);
        for (guint axis = mixture->n_axes; axis < model->n_axes; axis++)
            scores->distances[label] += z[axis] * z[axis];
    }
}

/* One column of the weights, over the centres of one class, or of all if dense. */
static double weigh(const NbModel *model, const double *z, guint label, guint column)
{
    const NbRbf *rbf = &model->rbf;
    const guint width = rbf->counts ? model->n_classes - 1 : model->n_classes;
    guint first = 0;
    double sum = 0;

    for (guint i = 0; i < label; i++)
        first += rbf->counts[i];
    for (guint c = first; c < first + (rbf->counts ? rbf->counts[label] : rbf->n_centres); c++) {
        double d = 0;

        for (guint axis = 0; axis < model->n_axes; axis++)
            d += pow(z[axis] - rbf->centres[c * model->n_axes + axis], 2);
        sum += rbf->weights[c * width + column] * exp(-rbf->gamma * d);
    }
    return sum;
}

static void score_pairs(const NbModel *model, const double *z, Scores *scores)
{
    const NbRbf *rbf = &model->rbf;
    double odds[MOST_CLASSES] = {0};

    for (guint i = 0, pair = 0; i < model->n_classes; i++) {
        for (guint j = i + 1; j < model->n_classes; j++, pair++) {
            const double f = weigh(model, z, i, j - 1) + weigh(model, z, j, i) + rbf->biases[pair];

            odds[i] += exp(-(rbf->slopes[pair] * f + rbf->intercepts[pair]));
            odds[j] += exp(rbf->slopes[pair] * f + rbf->intercepts[pair]);
            scores->votes[f > 0 ? i : j]++;
        }
        scores->logits[i] = -log1p(odds[i]);
        scores->votes[i] -= rbf->ranks ? rbf->ranks[i] / 10.0 : 0;
    }
}

static double distance_to_memory(const NbModel *model, const double *z)
{
    const NbNearest *nearest = &model->nearest;
    double least = INFINITY;

    for (guint cell = 0; cell < nearest->n_cells; cell++) {
        double d = 0;

        for (guint axis = 0; axis < model->n_axes; axis++)
            d += pow(z[axis] - nearest->cells[cell * model->n_axes + axis], 2);
        least = MIN(least, d * nearest->weights[cell]);
    }
    return least;
}

static void check_sample(const NbModel *model, const float *x, const NbOutput *output, gsize sample)
{
    const gboolean rbf = model->classifier == NB_CLASSIFIER_RBF;
    double z[N_FEATURES] = {0}, powers[MOST_CLASSES] = {0}, total = 0;
    Scores scores = {0};
    const double *merits = rbf && model->rbf.layer == NB_RBF_VOTES ? scores.votes : powers;
    int best = 0;

    transform(model, x, z);
    score_mixture(model, z, &scores);
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        scores.distances[0] = distance_to_memory(model, z);
    if (rbf && model->rbf.counts)
        score_pairs(model, z, &scores);
    for (guint label = 0; label < model->n_classes; label++) {
        if (rbf && !model->rbf.counts)
            scores.logits[label] = weigh(model, z, 0, label) + model->rbf.biases[label];
        powers[label] = exp(model->sharpness * scores.logits[label] +
                            (model->class_bias ? model->class_bias[label] : 0));
        total += powers[label];
        best = merits[label] > merits[best] ? (int)label : best;
    }
    for (guint label = 0; label < model->n_classes; label++)
        g_assert_cmpfloat_with_epsilon(output->probabilities[sample * model->n_classes + label],
                                       powers[label] / total, 5e-5);
    g_assert_cmpint(output->labels[sample], ==, best);
    g_assert_cmpfloat_with_epsilon(output->confidence[sample], powers[best] / total, 5e-5);
    g_assert_cmpfloat_with_epsilon(output->distance[sample], scores.distances[best], 1e-3);
}

static void test_classifier(gconstpointer classifier)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(4);
    g_autoptr(NbEngine) engine = test_engine_new((NbEngineParams){.devices = "cpu"});
    g_autoptr(NbModel) model = NULL;
    g_autoptr(TestResult) result = NULL;
    float features[N_SAMPLES * N_FEATURES];

    for (gsize i = 0; i < G_N_ELEMENTS(features); i++)
        features[i] = (float)g_rand_double_range(rand, -3, 40);
    model = test_model_new(rand, &(NbRecipe){0}, GPOINTER_TO_UINT(classifier), features, N_SAMPLES,
                           N_FEATURES);
    result = test_result_new(model, N_SAMPLES);
    nb_engine_score(engine, model, features, N_SAMPLES, &result->output);
    for (gsize sample = 0; sample < N_SAMPLES; sample++)
        check_sample(model, features + sample * N_FEATURES, &result->output, sample);
}

int main(int argc, char **argv)
{
    static const char *const paths[TEST_N_CLASSIFIERS] = {"/scoring/plain", "/scoring/mixture",
                                                          "/scoring/pairs", "/scoring/votes",
                                                          "/scoring/dense", "/scoring/nearest"};

    g_test_init(&argc, &argv, NULL);
    for (guint classifier = 0; classifier < TEST_N_CLASSIFIERS; classifier++)
        g_test_add_data_func(paths[classifier], GUINT_TO_POINTER(classifier), test_classifier);
    return g_test_run();
}
