/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting naive Bayes to data whose true distribution is known, scored by the engine. */
#include "learn/evaluate.h"
#include "learn/fit.h"
#include "learn/folds.h"
#include "learn/novelty.h"
#include "learn/transform.h"

#include <math.h>

typedef void (*DrawFunc)(GRand *rand, guint label, float *x, guint width);

static float normal(GRand *rand)
{
    const double radius = sqrt(-2 * log(1 - g_rand_double(rand)));

    return (float)(radius * cos(2 * G_PI * g_rand_double(rand)));
}

/* All features share one large noise, and classes lie 2 deviations apart across it: the best
 * possible accuracy for two is Phi(1) = 84.1%, and independent features get next to none. */
static void draw_correlated(GRand *rand, guint label, float *x, guint width)
{
    const float shared = 30 * normal(rand);

    for (guint f = 0; f < width; f++)
        x[f] = 1000 + shared + normal(rand) +
               (f % 2 ? 2.0F : -2.0F) * (float)label / sqrtf((float)width);
}

/* Each class is two lumps, at opposite corners of a square. */
static void draw_crossed(GRand *rand, guint label, float *x, guint width)
{
    const float side = g_rand_boolean(rand) ? 4 : -4;

    for (guint f = 0; f < width; f++)
        x[f] = normal(rand);
    x[3] += side;
    x[7] += label ? side : -side;
}

/* Classes far apart, with every second feature constant. */
static void draw_apart(GRand *rand, guint label, float *x, guint width)
{
    for (guint f = 0; f < width; f++)
        x[f] = f % 2 ? 128 : normal(rand) + 8 * (float)label;
}

static void draw_flat(GRand *rand, guint label, float *x, guint width)
{
    for (guint f = 0; f < width; f++)
        x[f] = (float)(40 * label + f);
}

/* `counts` ends in 0. Each sample is its own group. */
static NbDataset *draw(DrawFunc func, guint width, const guint *counts, guint32 seed)
{
    NbDataset *dataset = nb_dataset_new(NULL, width);
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autofree float *x = g_new(float, width);

    for (guint c = 0; counts[c]; c++) {
        nb_dataset_add_class(dataset, (char[]){(char)('a' + c), '\0'}, NULL);
        for (guint i = 0; i < counts[c]; i++) {
            func(rand, c, x, width);
            nb_dataset_append(dataset, x, c, dataset->n_samples, FALSE);
        }
    }
    return dataset;
}
#define COUNTS(...) ((const guint[]){__VA_ARGS__, 0})

static NbModel *fit(DrawFunc func, guint width, const guint *counts, NbFitParams params,
                    NbFitReport *report)
{
    g_autoptr(NbDataset) dataset = draw(func, width, counts, 1);
    g_autoptr(GError) error = NULL;
    NbModel *model = nb_fit_bayes(dataset, &params, report, &error);

    g_assert_no_error(error);
    return model;
}

static NbEvaluation *evaluate(NbModel *model, DrawFunc func, const guint *counts, double novelty)
{
    g_autoptr(NbEngine) engine = nb_engine_new(&(NbEngineParams){.devices = "cpu"}, NULL);
    g_autoptr(NbDataset) fresh = draw(func, model->n_features, counts, 2);

    return nb_evaluate(engine, model, fresh, 0, novelty);
}

static void test_nears_the_best_accuracy_and_knows_it(void)
{
    NbFitReport report;
    g_autoptr(NbModel) model =
        fit(draw_correlated, 20, COUNTS(1000, 1000), (NbFitParams){0}, &report);
    g_autoptr(NbModel) plain =
        fit(draw_correlated, 20, COUNTS(1000, 1000), (NbFitParams){.plain = TRUE}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_correlated, COUNTS(5000, 5000), 0);
    g_autoptr(NbEvaluation) of_plain = evaluate(plain, draw_correlated, COUNTS(5000, 5000), 0);

    g_assert_cmpfloat_with_epsilon(e->accuracy, 0.841, 0.025);
    g_assert_cmpfloat_with_epsilon(report.accuracy, e->accuracy, 0.025);
    g_assert_cmpfloat(e->calibration_error, <, 0.025);
    g_assert_cmpfloat(of_plain->accuracy, <, 0.55);
}

static void test_finds_a_class_in_two_places(void)
{
    g_autoptr(NbModel) model = fit(draw_crossed, 20, COUNTS(500, 500), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_crossed, COUNTS(500, 500), 0);

    g_assert_cmpfloat(e->accuracy, >, 0.98);
    g_assert_cmpuint(model->mixture.n_gaussians, <=, 2 * 12);
}

static void test_is_stable_on_awkward_data(void)
{
    static const struct {
        DrawFunc func;
        guint width, counts[3];
    } cases[] = {
        {draw_apart, 20, {5, 5}},     {draw_apart, 60, {1, 1}},    {draw_apart, 20, {3000, 3}},
        {draw_apart, 1, {20, 20}},    {draw_flat, 20, {30, 30}},   {draw_flat, 20, {1}},
        {draw_apart, 1296, {60, 60}}, {draw_apart, 16384, {8, 8}},
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NbModel) model =
            fit(cases[i].func, cases[i].width, cases[i].counts, (NbFitParams){0}, NULL);
        g_autoptr(NbEvaluation) e =
            evaluate(model, cases[i].func, COUNTS(50, cases[i].counts[1] ? 50 : 0), 0);

        g_test_message("case %u", i);
        g_assert_cmpfloat(e->accuracy, >=, 0.99);
    }
}

static void test_one_example_a_class_is_not_sure(void)
{
    g_autoptr(NbModel) model =
        fit(draw_crossed, 20, COUNTS(1, 1, 1, 1, 1, 1), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_crossed, COUNTS(99, 99, 99, 99, 99, 99), 0);

    g_assert_cmpfloat(e->accuracy, <, 0.4);
    g_assert_cmpfloat(e->calibration_error, <, 0.35);
}

static void test_novelty_rejects_its_share_and_the_strange(void)
{
    g_autoptr(NbModel) model = fit(draw_apart, 20, COUNTS(1500), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_apart, COUNTS(10000, 100), 0.1);

    g_assert_cmpfloat_with_epsilon((double)e->figures[0].n_unknown / 10000, 0.1, 0.025);
    g_assert_cmpuint(e->figures[1].n_unknown, ==, 100);
    g_assert_cmpfloat_with_epsilon(e->untypical, 0.02, 0.007);
}

static void draw_two_kinds(GRand *rand, guint label, float *x, guint width)
{
    draw_apart(rand, 5 * g_rand_boolean(rand), x, width);
}

static void test_one_class_gets_the_gaussians_that_it_needs(void)
{
    g_autoptr(NbModel) uniform = fit(draw_apart, 8, COUNTS(400), (NbFitParams){0}, NULL);
    g_autoptr(NbModel) varied = fit(draw_two_kinds, 8, COUNTS(400), (NbFitParams){0}, NULL);

    g_assert_cmpuint(uniform->mixture.n_gaussians, ==, 1);
    g_assert_cmpuint(varied->mixture.n_gaussians, >, 1);
}

static void test_few_examples_give_honest_bounds(void)
{
    g_autoptr(NbModel) model = fit(draw_correlated, 20, COUNTS(30), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_correlated, COUNTS(2000), 0);

    g_assert_cmpfloat(e->untypical, <, 0.03);
}

static void test_a_constant_that_changes_is_novel(void)
{
    g_autoptr(NbModel) model = fit(draw_flat, 20, COUNTS(30), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_flat, COUNTS(10, 10), 0.01);

    g_assert_cmpuint(e->figures[0].n_unknown, ==, 0);
    g_assert_cmpuint(e->figures[1].n_unknown, ==, 10);
}

/* One class of pictures that are all alike, beside one that varies. */
static void draw_flat_or_rough(GRand *rand, guint label, float *x, guint width)
{
    for (guint f = 0; f < width; f++)
        x[f] = label ? 5 * normal(rand) : 3;
}

static void test_identical_examples_are_known(void)
{
    for (guint64 seed = 0; seed < 12; seed++) {
        g_autoptr(NbModel) model =
            fit(draw_flat_or_rough, 18, COUNTS(54, 54), (NbFitParams){.seed = seed}, NULL);
        g_autoptr(NbEvaluation) e = evaluate(model, draw_flat_or_rough, COUNTS(10), 0.01);

        g_assert_cmpuint(e->figures[0].n_unknown, ==, 0);
    }
}

/* Classes differ a little in every feature, under a few large noises that all features share. */
static void draw_wide(GRand *rand, guint label, float *x, guint width)
{
    g_autoptr(GRand) centre = g_rand_new_with_seed(label);
    float shared[4];

    for (guint i = 0; i < G_N_ELEMENTS(shared); i++)
        shared[i] = normal(rand);
    for (guint f = 0; f < width; f++)
        x[f] = 0.45F * normal(centre) + normal(rand) + 2 * shared[f % G_N_ELEMENTS(shared)];
}

static void test_five_examples_of_hundreds_of_features_suffice(void)
{
    g_autoptr(NbModel) model =
        fit(draw_wide, 256, COUNTS(5, 5, 5, 5, 5, 5, 5, 5, 5, 5), (NbFitParams){0}, NULL);
    g_autoptr(NbEvaluation) e =
        evaluate(model, draw_wide, COUNTS(50, 50, 50, 50, 50, 50, 50, 50, 50, 50), 0);

    /* Discriminants with the covariance shrunk by 0.7, in NumPy, get 83% on average. */
    g_assert_cmpfloat(e->accuracy, >, 0.8);
    g_assert_cmpfloat(e->calibration_error, <, 0.1);
}

/* Along one feature, a class with a deviation of 3 lies 8 from one with a deviation of 1. */
static void draw_wide_and_narrow(GRand *rand, guint label, float *x, guint width)
{
    for (guint f = 0; f < width; f++)
        x[f] = normal(rand);
    x[0] = label ? x[0] : 8 + 3 * x[0];
}

static void test_a_plane_lies_nearer_to_the_narrow_class(void)
{
    NbRecipe recipe = NB_RECIPE_DEFAULT;

    recipe.scope = NB_SCOPE_WHOLE;
    g_assert_true(nb_recipe_parse_sets(&recipe, "net", NULL));
    g_autoptr(NbDataset) dataset =
        draw(draw_wide_and_narrow, nb_recipe_n_features(&recipe), COUNTS(1000, 1000), 1);

    dataset->recipe = recipe;
    g_autoptr(NbModel) model = nb_fit_bayes(dataset, &(NbFitParams){0}, NULL, NULL);
    g_autoptr(NbEvaluation) e = evaluate(model, draw_wide_and_narrow, COUNTS(2000, 2000), 0);

    /* Halfway finds Phi(4 / 3) = 91% of the wide class; as far from both, Phi(2) = 98% of each. */
    g_assert_cmpfloat(e->figures[0].recall, >, 0.94);
    g_assert_cmpfloat(e->figures[1].recall, >, 0.94);
}

static void test_priors_move_the_boundary(void)
{
    g_autoptr(NbModel) counted = fit(draw_correlated, 4, COUNTS(3600, 400), (NbFitParams){0}, NULL);
    g_autoptr(NbModel) equal =
        fit(draw_correlated, 4, COUNTS(3600, 400), (NbFitParams){.priors = "equal"}, NULL);
    g_autoptr(NbEvaluation) of_counted = evaluate(counted, draw_correlated, COUNTS(3000, 3000), 0);
    g_autoptr(NbEvaluation) of_equal = evaluate(equal, draw_correlated, COUNTS(3000, 3000), 0);

    /* Odds of 9 to 1 move it by ln(9) / 2 deviations: Phi(1 - 1.1) = 46%. */
    g_assert_cmpfloat_with_epsilon(of_counted->figures[1].recall, 0.46, 0.06);
    g_assert_cmpfloat_with_epsilon(of_equal->figures[1].recall, 0.84, 0.05);
}

static void test_priors_are_read_or_refused(void)
{
    static const char *const wrong[] = {"",      "d=0.5", "a=0",       "a=x",
                                        "a=0,5", "a=1",   "a=.1,a=.2", "a=nan"};
    g_autoptr(NbDataset) dataset = draw(draw_flat, 1, COUNTS(1, 1, 3), 0);
    double priors[3];

    g_assert_true(nb_priors_parse("a=0.2", dataset, priors, NULL));
    g_assert_cmpfloat_with_epsilon(priors[2], 0.6, 1e-9);
    g_assert_true(nb_priors_parse("c=1, b = 1,a=2", dataset, priors, NULL));
    g_assert_cmpfloat_with_epsilon(priors[0], 0.5, 1e-9);
    g_assert_true(nb_priors_parse("root", dataset, priors, NULL));
    g_assert_cmpfloat_with_epsilon(priors[0], 1 / 3.7320508, 1e-7);
    for (guint i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_false(nb_priors_parse(wrong[i], dataset, priors, &error));
        g_assert_error(error, NB_ERROR, NB_ERROR_USAGE);
    }
}

static void test_threads_do_not_change_the_model(void)
{
    g_autoptr(NbModel) one =
        fit(draw_crossed, 12, COUNTS(1000, 1000), (NbFitParams){.engine.n_threads = 1}, NULL);
    g_autoptr(NbModel) four =
        fit(draw_crossed, 12, COUNTS(1000, 1000), (NbFitParams){.engine.n_threads = 4}, NULL);

    g_assert_cmpmem(one->matrix, sizeof(float[12][12]), four->matrix, sizeof(float[12][12]));
    g_assert_cmpfloat(one->sharpness, ==, four->sharpness);
    for (guint row = one->mixture.n_axes; row < one->n_axes; row++) {
        for (guint f = 0; f < row - one->mixture.n_axes; f++)
            g_assert_cmpfloat(one->matrix[row * 12 + f], ==, 0);
    }
}

static void test_folds_keep_groups_whole_where_they_can(void)
{
    g_autoptr(NbDataset) dataset = draw(draw_flat, 1, COUNTS(100, 20, 1), 0);

    /* Ten groups, then one group of ten originals and their ten copies, then a lone sample. */
    dataset->recipe = NB_RECIPE_DEFAULT;
    for (guint i = 0; i < 120; i++) {
        dataset->groups[i] = MIN(i / 10, 10);
        dataset->augmented[i] = i >= 110;
    }
    g_autoptr(NbFolds) folds = nb_folds_new(dataset, 5, 0);

    for (guint i = 0; i < 100; i++)
        g_assert_cmpuint(folds->of[i], ==, i / 10 % 5);
    for (guint i = 0; i < 20; i++)
        g_assert_cmpuint(folds->of[100 + i], ==, (i % 10 / 2 + 1) % 5);
    g_assert_cmpuint(folds->of[120], ==, NB_FOLD_NONE);
    g_assert_cmpuint(folds->n_split_classes, ==, 1);
}

static void test_calibration_undoes_overconfidence(void)
{
    const gsize n = 20000;
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autofree float *logits = g_new0(float, 2 * n);
    g_autofree guint8 *labels = g_new(guint8, n);

    for (gsize i = 0; i < n; i++) {
        const float truth = 2 * normal(rand);

        labels[i] = g_rand_double(rand) < 1 / (1 + expf(-truth));
        logits[2 * i + 1] = 5 * truth;
    }
    g_assert_cmpfloat_with_epsilon(nb_calibrate(logits, labels, n, 2, NULL, NULL), 0.2, 0.01);
}

static void test_other_classifiers_get_novelty(void)
{
    g_autoptr(NbDataset) dataset = draw(draw_apart, 24, COUNTS(500, 500), 1);

    for (int whiten = 0; whiten <= 1; whiten++) {
        g_autoptr(NbModel) model = nb_fit_begin(dataset, &(NbFitParams){0}, NULL);

        if (whiten)
            nb_transform_whiten(model, dataset, 0.1);
        nb_novelty_fit(model, dataset, 0);
        g_autoptr(NbEvaluation) e = evaluate(model, draw_apart, COUNTS(2000, 2000, 100), 0.1);

        g_assert_cmpfloat_with_epsilon((double)e->figures[1].n_unknown / 2000, 0.1, 0.04);
        g_assert_cmpuint(e->figures[2].n_unknown, ==, 100);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/bayes/nears-the-best-accuracy", test_nears_the_best_accuracy_and_knows_it);
    g_test_add_func("/bayes/finds-a-class-in-two-places", test_finds_a_class_in_two_places);
    g_test_add_func("/bayes/is-stable-on-awkward-data", test_is_stable_on_awkward_data);
    g_test_add_func("/bayes/one-example-is-not-sure", test_one_example_a_class_is_not_sure);
    g_test_add_func("/bayes/five-examples-of-hundreds-of-features",
                    test_five_examples_of_hundreds_of_features_suffice);
    g_test_add_func("/bayes/threads-do-not-change-it", test_threads_do_not_change_the_model);
    g_test_add_func("/novelty/rejects-its-share", test_novelty_rejects_its_share_and_the_strange);
    g_test_add_func("/novelty/one-class-gaussians",
                    test_one_class_gets_the_gaussians_that_it_needs);
    g_test_add_func("/novelty/few-examples", test_few_examples_give_honest_bounds);
    g_test_add_func("/novelty/a-constant-that-changes", test_a_constant_that_changes_is_novel);
    g_test_add_func("/novelty/identical-examples", test_identical_examples_are_known);
    g_test_add_func("/novelty/other-classifiers", test_other_classifiers_get_novelty);
    g_test_add_func("/bayes/a-plane-nears-the-narrow-class",
                    test_a_plane_lies_nearer_to_the_narrow_class);
    g_test_add_func("/priors/move-the-boundary", test_priors_move_the_boundary);
    g_test_add_func("/priors/are-read-or-refused", test_priors_are_read_or_refused);
    g_test_add_func("/folds/keep-groups-whole", test_folds_keep_groups_whole_where_they_can);
    g_test_add_func("/calibration/undoes-overconfidence", test_calibration_undoes_overconfidence);
    return g_test_run();
}
