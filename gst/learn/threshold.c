/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Thresholds from ranks where there are enough scores, and otherwise from their spread. */
#include "learn/threshold.h"

#include <math.h>

#include "base/compare.h"

/* Well above what rounding adds to a distance, for parts that are all the same. */
#define LEAST_THRESHOLD 0.01
/* The spread of the scores' logarithms is taken as if so many more parts had shown this one. */
#define USUAL_SPREAD 0.08
#define USUAL_PARTS 4
/* Times the highest score, so that a few scattered scores cannot make the threshold huge. */
#define MOST_EXTRAPOLATION 1.5
/* Poor light is rare, so more false alarms are allowed in it. */
#define RELIT_FALSE_ALARMS 0.05
/* A few bad parts do not show how slight the next defect is. */
#define MOST_RAISE 1.1
#define CONFIDENCE 0.95
#define HALVINGS 40

void nb_scores_sort(GArray *scores)
{
    g_array_sort(scores, nb_compare_floats);
}

static double score_at(const GArray *scores, guint index)
{
    return MAX(g_array_index(scores, float, index), LEAST_THRESHOLD);
}

guint nb_scores_above(const GArray *scores, float threshold)
{
    guint n = 0;

    while (n < scores->len && g_array_index(scores, float, scores->len - 1 - n) > threshold)
        n++;
    return n;
}

double nb_auroc(const GArray *good, const GArray *bad)
{
    guint n_below = 0, n_not_above = 0;
    double sum = 0;

    for (guint i = 0; i < bad->len; i++) {
        const float score = g_array_index(bad, float, i);

        while (n_below < good->len && g_array_index(good, float, n_below) < score)
            n_below++;
        while (n_not_above < good->len && g_array_index(good, float, n_not_above) <= score)
            n_not_above++;
        sum += (double)n_below + n_not_above;
    }
    return good->len && bad->len ? sum / 2 / good->len / bad->len : NAN;
}

/* The value that Student's t exceeds with this chance, by the Cornish-Fisher series (Abramowitz and
 * Stegun, 26.7.5). */
static double students_t(double chance, double freedom)
{
    double z = 0;

    for (int i = 0; i < HALVINGS; i++)
        z += ldexp(erfc(z / G_SQRT2) / 2 > chance ? 4 : -4, -i);
    return z + (z * z + 1) * z / (4 * freedom) +
           ((5 * z * z + 16) * z * z + 3) * z / (96 * freedom * freedom);
}

/* The bound for one more score, if their logarithms are normal. */
static double extrapolate(const GArray *scores, double false_alarms)
{
    const double n = scores->len, freedom = n - 1 + USUAL_PARTS;
    double mean = 0, squares = USUAL_PARTS * USUAL_SPREAD * USUAL_SPREAD;

    for (guint i = 0; i < scores->len; i++)
        mean += log(score_at(scores, i)) / n;
    for (guint i = 0; i < scores->len; i++)
        squares += pow(log(score_at(scores, i)) - mean, 2);
    const double reach = students_t(false_alarms, freedom) * sqrt(squares / freedom * (1 + 1 / n));

    return fmin(exp(mean + reach), MOST_EXTRAPOLATION * score_at(scores, scores->len - 1));
}

/* A new score exceeds the k-th highest of n with the chance k / (n + 1), in any distribution. */
static guint rank_for(const GArray *scores, double false_alarms)
{
    return MIN((guint)(false_alarms * (scores->len + 1) + 1e-9), scores->len);
}

static double by_rank(const GArray *scores, double false_alarms)
{
    return score_at(scores, scores->len - MAX(rank_for(scores, false_alarms), 1));
}

float nb_threshold(const GArray *good, const GArray *relit, const GArray *bad, double false_alarms)
{
    const double least =
        MAX(by_rank(good, false_alarms),
            relit->len ? by_rank(relit, MAX(false_alarms, RELIT_FALSE_ALARMS)) : 0);
    const double threshold =
        rank_for(good, false_alarms) ? least : fmax(least, extrapolate(good, false_alarms));

    if (bad->len == 0 || score_at(bad, 0) <= least)
        return (float)threshold;
    return (float)MIN(sqrt(least * score_at(bad, 0)), MOST_RAISE * threshold);
}

static double chance_of_no_more(guint n_above, guint n, double share)
{
    double log_term = n * log1p(-share), chance = 0;

    for (guint k = 0; k <= n_above; k++) {
        chance += exp(log_term);
        log_term += log((n - k) / (k + 1.0) * share / (1 - share));
    }
    return chance;
}

double nb_share_at_most(guint n_above, guint n)
{
    double share = 0.5;

    for (int i = 0; i < HALVINGS; i++)
        share += ldexp(chance_of_no_more(n_above, n, share) > 1 - CONFIDENCE ? 0.25 : -0.25, -i);
    return share;
}
