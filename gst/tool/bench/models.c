/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stand-in models that benchmarks run. */
#include "tool/bench/workload.h"

#include "base/save.h"

#include <string.h>

#define N_CLASSES 10
#define N_PAIRS (N_CLASSES * (N_CLASSES - 1) / 2)
#define MIXTURE_AXES 12
#define FEW_FEATURES 32
#define GAUSSIANS_FOR_FEW_FEATURES 4
#define GAUSSIANS_FOR_MANY_FEATURES 8
#define BUDGET_CENTRES 256
#define RBF_CENTRES 5700

static float *numbers(GRand *rand, gsize n, double low, double high)
{
    float *values = g_new(float, n);

    for (gsize i = 0; i < n; i++)
        values[i] = (float)g_rand_double_range(rand, low, high);
    return values;
}

static guint32 *equal_counts(guint each)
{
    guint32 *counts = g_new(guint32, N_CLASSES);

    for (int i = 0; i < N_CLASSES; i++)
        counts[i] = each;
    return counts;
}

static void add_mixture(GRand *rand, NbModel *model, guint each, guint n_axes)
{
    const gsize n = (gsize)N_CLASSES * each;

    model->mixture = (NbMixture){
        .n_gaussians = n,
        .n_axes = n_axes,
        .counts = equal_counts(each),
        .means = numbers(rand, n * n_axes, -1, 1),
        .inverse_deviations = numbers(rand, n * n_axes, 0.5, 1),
        .log_weights = numbers(rand, n, -2, 0),
    };
}

/* As training leaves it: the rows past the mixture's start with more and more zeros. */
static void add_matrix(GRand *rand, NbModel *model)
{
    const gsize n = model->n_features;

    model->matrix = numbers(rand, n * n, -1, 1);
    for (gsize row = model->mixture.n_axes; row < n; row++)
        memset(model->matrix + row * n, 0, (row - model->mixture.n_axes) * sizeof(float));
}

static void add_rbf(GRand *rand, NbModel *model, gboolean dense)
{
    const gsize n = dense ? BUDGET_CENTRES : RBF_CENTRES;

    model->classifier = NB_CLASSIFIER_RBF;
    model->rbf = (NbRbf){
        .layer = dense ? NB_RBF_DENSE : NB_RBF_PAIRS,
        .n_centres = n,
        .gamma = 1 / (float)model->n_axes,
        .centres = numbers(rand, n * model->n_axes, -1, 1),
        .weights = numbers(rand, n * N_CLASSES, -1, 1),
        .biases = numbers(rand, N_PAIRS, -1, 1),
        .counts = dense ? NULL : equal_counts(n / N_CLASSES),
        .slopes = dense ? NULL : numbers(rand, N_PAIRS, 1, 2),
        .intercepts = dense ? NULL : numbers(rand, N_PAIRS, -1, 1),
    };
}

static NbModel *stand_in(const NbWorkload *workload)
{
    const guint blocks = workload->n_images ? 4 : 1;
    g_autoptr(GRand) rand = g_rand_new_with_seed(0);
    NbModel *model = nb_model_new();

    model->recipe = (NbRecipe){workload->n_images ? NB_SCOPE_WHOLE : NB_SCOPE_TILES,
                               workload->tile_size,
                               blocks,
                               blocks,
                               1U << workload->set,
                               FALSE};
    model->n_classes = N_CLASSES;
    model->classes = g_strsplit("0 1 2 3 4 5 6 7 8 9", " ", -1);
    model->n_features = model->n_axes = nb_recipe_n_features(&model->recipe);
    model->offset = numbers(rand, model->n_features, 0, 1);
    model->scale = numbers(rand, model->n_features, 0.01, 0.02);
    if (workload->model == NB_STAND_IN_BAYES)
        add_mixture(rand, model,
                    model->n_features < FEW_FEATURES ? GAUSSIANS_FOR_FEW_FEATURES
                                                     : GAUSSIANS_FOR_MANY_FEATURES,
                    MIN(model->n_axes, MIXTURE_AXES));
    else
        add_mixture(rand, model, 1, model->n_axes);
    if (workload->model != NB_STAND_IN_PLAIN)
        add_matrix(rand, model);
    if (workload->model >= NB_STAND_IN_BUDGET)
        add_rbf(rand, model, workload->model == NB_STAND_IN_BUDGET);
    model->n_bounds = 1;
    model->novelty_levels = numbers(rand, 1, 0.01, 0.02);
    model->novelty_bounds = numbers(rand, N_CLASSES, 1e3, 2e3);
    return model;
}

static gboolean save_zones(const NbWorkload *workload, const char *path, GError **error)
{
    const guint side = workload->tile_size, columns = workload->width / side;
    g_autoptr(GString) text = g_string_new("name,x,y,width,height\n");

    for (guint i = 0; i < workload->n_images; i++)
        g_string_append_printf(text, "image %u,%u,%u,%u,%u\n", i, i % columns * side,
                               i / columns * side, side, side);
    return nb_save_bytes(path, text->str, text->len, error);
}

GstStructure *nb_workload_properties(const NbWorkload *workload, const NbBench *bench,
                                     GError **error)
{
    g_autoptr(NbModel) model = stand_in(workload);
    g_autofree char *model_path = g_strdup_printf("%s/%s.nbm", bench->folder, workload->name);
    g_autofree char *zones_path = g_strdup_printf("%s/%s.csv", bench->folder, workload->name);
    GstStructure *properties;

    if (!nb_model_save(model, model_path, error) ||
        (workload->n_images && !save_zones(workload, zones_path, error)))
        return NULL;
    properties = gst_structure_new("properties", "model", G_TYPE_STRING, model_path, NULL);
    if (workload->n_images)
        gst_structure_set(properties, "zones", G_TYPE_STRING, zones_path, NULL);
    return properties;
}
