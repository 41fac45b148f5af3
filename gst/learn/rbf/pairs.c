/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out a batch of two-class problems. */
#include "learn/rbf/pairs.h"

#include "model/model.h"

#define MAX_STEPS 100000
#define MAX_HASTY_STEPS 1500

static GArray *list_keys(const NbSamples *samples, const gboolean *wanted, guint n_folds,
                         gboolean whole)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(NbPairKey));
    const guint k = samples->n_classes;

    for (guint a = 0; a < k; a++) {
        for (guint b = a + 1; b < k && nb_samples_count(samples, a) > 0; b++) {
            if (nb_samples_count(samples, b) == 0 || (wanted && !wanted[nb_pair_index(a, b, k)]))
                continue;
            if (whole)
                g_array_append_vals(keys, &(NbPairKey){a, b, NB_FOLD_NONE}, 1);
            for (guint fold = 0; fold < n_folds; fold++)
                g_array_append_vals(keys, &(NbPairKey){a, b, fold}, 1);
        }
    }
    return keys;
}

static void fill_box(NbPairs *pairs, guint index, const NbSamples *samples, double cost)
{
    const NbPairPlace *place = &pairs->places[index];

    for (guint i = 0; i < place->n; i++) {
        const NbSample *sample = &samples->at[nb_pair_row(place, i)];
        const float bound = (float)cost * samples->cost_factors[sample->label];

        if (!nb_sample_held_out(sample, pairs->keys[index].fold))
            pairs->box[place->offset + i] = i < place->n_first ? bound : -bound;
    }
}

NbPairs *nb_pairs_new(const NbSamples *samples, const gboolean *wanted, guint n_folds,
                      gboolean whole, double cost)
{
    GArray *keys = list_keys(samples, wanted, n_folds, whole);
    NbPairs *pairs = g_new0(NbPairs, 1);

    pairs->n = keys->len;
    pairs->keys = (NbPairKey *)g_array_free(keys, FALSE);
    pairs->places = g_new(NbPairPlace, pairs->n);
    pairs->states = g_new(NbAscentState, pairs->n);
    for (guint p = 0; p < pairs->n; p++) {
        const NbPairKey key = pairs->keys[p];
        const guint n_first = nb_samples_count(samples, key.first);
        const guint n = n_first + nb_samples_count(samples, key.second);

        pairs->places[p] = (NbPairPlace){samples->starts[key.first], samples->starts[key.second],
                                         n_first, n, pairs->total};
        pairs->states[p] = nb_ascent_start(n);
        pairs->total += n;
    }
    pairs->box = g_new0(float, 3 * pairs->total);
    pairs->beta = pairs->box + pairs->total;
    pairs->f = pairs->beta + pairs->total;
    for (guint p = 0; p < pairs->n; p++)
        fill_box(pairs, p, samples, cost);
    return pairs;
}

void nb_pairs_free(NbPairs *pairs)
{
    g_free(pairs->keys);
    g_free(pairs->places);
    g_free(pairs->states);
    g_free(pairs->box);
    g_free(pairs);
}

guint nb_pairs_max_steps(const NbPairs *pairs)
{
    return pairs->hasty ? MAX_HASTY_STEPS : MAX_STEPS;
}
