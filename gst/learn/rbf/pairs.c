/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out a batch of two-class problems, and runs their ascent on the CPU. */
#include "learn/rbf/pairs.h"

#include "kernels/kernels.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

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

/* Here a pair's team is one thread. */
#define NB_EACH(i, n) for (guint i = 0; (i) < (n); (i)++)
#define team_sum(team, sums) ((void)0)
#define team_max(team, values) ((void)0)
typedef gconstpointer NbTeam;
typedef double NbSum;

#include "kernels/opencl/train/ascent.h"

static void multiply(const NbPair *pair, const NbPairPlace *place, const float *matrix,
                     gsize stride)
{
    const NbKernels *kernels = nb_kernels();

    memset(pair->trial_f, 0, pair->n * sizeof(float));
    for (guint i = 0; i < pair->n; i++) {
        const float *row = matrix + nb_pair_row(place, i) * stride;

        if (pair->trial[i] == 0)
            continue;
        kernels->add_scaled(pair->trial_f, row + place->first_start, pair->trial[i], pair->n_first);
        kernels->add_scaled(pair->trial_f + pair->n_first, row + place->second_start,
                            pair->trial[i], pair->n - pair->n_first);
    }
}

void nb_pair_ascent(NbPairs *pairs, guint index, const float *matrix, gsize stride)
{
    const NbPairPlace *place = &pairs->places[index];
    const gsize bytes = place->n * sizeof(float);
    g_autofree float *arrays = g_malloc0_n(NB_N_ARRAYS, bytes);
    const NbPair pair = pair_at(place, arrays, place->n);
    NbAscentState state = pairs->states[index];

    memcpy(arrays, pairs->box + place->offset, bytes);
    while (!state.converged && state.n_steps < nb_pairs_max_steps(pairs)) {
        multiply(&pair, place, matrix, stride);
        ascent_step(NULL, &pair, &state);
    }
    memcpy(pairs->beta + place->offset, pair.beta, bytes);
    memcpy(pairs->f + place->offset, pair.f, bytes);
    pairs->states[index] = state;
}

void nb_pair_set_bias(NbPairs *pairs, guint index)
{
    const NbPairPlace *place = &pairs->places[index];
    const NbPair pair = {
        .n_first = place->n_first,
        .n = place->n,
        .box = pairs->box + place->offset,
        .beta = pairs->beta + place->offset,
        .f = pairs->f + place->offset,
    };

    pairs->states[index].bias = pair_bias(NULL, &pair);
}
