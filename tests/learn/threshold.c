/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Thresholds against the shares that new scores really pass, and figures against worked ones. */
#include "learn/threshold.h"

#include <math.h>

#define N_TRIALS 4000
#define SCORES(...)                                                                                \
    g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(float)), (const float[]){__VA_ARGS__},    \
                        G_N_ELEMENTS(((const float[]){__VA_ARGS__})))

static float draw_score(GRand *rand)
{
    const double radius = sqrt(-2 * log(1 - g_rand_double(rand)));

    return (float)exp(0.1 * radius * cos(2 * G_PI * g_rand_double(rand)));
}

static double share_that_passes(guint n_parts, double false_alarms)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(n_parts);
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(float));
    double share = 0;

    for (guint trial = 0; trial < N_TRIALS; trial++) {
        g_autoptr(GArray) good = g_array_new(FALSE, FALSE, sizeof(float));

        for (guint i = 0; i < n_parts; i++)
            g_array_append_vals(good, &(float){draw_score(rand)}, 1);
        nb_scores_sort(good);
        share += erfc(log(nb_threshold(good, none, none, false_alarms)) / 0.1 / G_SQRT2) / 2;
    }
    return share / N_TRIALS;
}

static void test_false_alarms(void)
{
    g_assert_cmpfloat_with_epsilon(share_that_passes(199, 0.01), 0.01, 0.001);
    g_assert_cmpfloat_with_epsilon(share_that_passes(39, 0.1), 0.1, 0.005);
    g_assert_cmpfloat_with_epsilon(share_that_passes(30, 0.01), 0.01, 0.004);
    g_assert_cmpfloat_with_epsilon(share_that_passes(4, 0.01), 0.01, 0.007);
}

static void test_bad_parts(void)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(float));
    g_autoptr(GArray) good = SCORES(0.8F, 0.9F, 1);
    g_autoptr(GArray) near = SCORES(1.1F, 3);
    g_autoptr(GArray) mixed = SCORES(0.85F, 3);
    const float alone = nb_threshold(good, none, none, 0.01);

    g_assert_cmpfloat(alone, >, 1.1F);
    g_assert_cmpfloat_with_epsilon(nb_threshold(good, none, near, 0.01), 1.05, 0.01);
    g_assert_cmpfloat(nb_threshold(good, none, mixed, 0.01), ==, alone);
}

/* Of the six pairs, four are in order and one is tied. */
static void test_auroc(void)
{
    g_autoptr(GArray) good = SCORES(1, 2, 4);
    g_autoptr(GArray) bad = SCORES(2, 5);

    g_assert_cmpfloat_with_epsilon(nb_auroc(good, bad), 4.5 / 6, 1e-12);
}

/* From SciPy's beta.ppf(0.95, k + 1, n - k). */
static void test_confidence(void)
{
    g_assert_cmpfloat_with_epsilon(nb_share_at_most(0, 4), 0.5271, 1e-4);
    g_assert_cmpfloat_with_epsilon(nb_share_at_most(2, 200), 0.0311, 1e-4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/threshold/false-alarms", test_false_alarms);
    g_test_add_func("/threshold/bad-parts", test_bad_parts);
    g_test_add_func("/threshold/auroc", test_auroc);
    g_test_add_func("/threshold/confidence", test_confidence);
    return g_test_run();
}
