/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ascent and the bias on the CPU, where a pair's team is one thread. */
#include "learn/rbf/loops.h"
#include "learn/rbf/pairs.h"

#include <math.h>
#include <string.h>

#define NB_GLOBAL
#define NB_EACH(i, n) for (guint i = 0; (i) < (n); (i)++)
#define team_sum(team, sums) ((void)0)
#define team_max(team, values) ((void)0)
typedef gconstpointer NbTeam;
typedef double NbSum;

#include "kernels/opencl/train/ascent.h"

static void multiply(const NbPair *pair, const NbPairPlace *place, const float *matrix,
                     gsize stride)
{
    const NbLoops *loops = nb_loops();

    memset(pair->trial_f, 0, pair->n * sizeof(float));
    for (guint i = 0; i < pair->n; i++) {
        const float *row = matrix + nb_pair_row(place, i) * stride;

        if (pair->trial[i] == 0)
            continue;
        loops->add_scaled(pair->trial_f, row + place->first_start, pair->trial[i], pair->n_first);
        loops->add_scaled(pair->trial_f + pair->n_first, row + place->second_start, pair->trial[i],
                          pair->n - pair->n_first);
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
