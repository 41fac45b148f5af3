/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's last map -> samples' features. The includer first defines its lanes. */
#pragma once

#include "kernels/formulas/math.h"
#include "kernels/network.h"

#include <string.h>

typedef int32_t GroupSums[NB_POOLED_SAMPLES][NB_GROUP];

NB_INLINE void add_cell(const uint8_t *restrict cell, int weight, const bool is_first,
                        int32_t *restrict sums)
{
    /* Left as a loop, it becomes vectors. */
#pragma GCC unroll 1
    for (int i = 0; i < NB_GROUP; i++)
        sums[i] = (is_first ? 0 : sums[i]) + weight * cell[i];
}

static void add_cells(const NbRing *ring, NbTaps across, NbTaps down, GroupSums *sums, int sample)
{
    const ptrdiff_t n_groups = ring->n_groups, stride = ring->stride;

    for (int y = down.first; y <= down.last; y++) {
        const int row_weight = nb_tap_weight(down, y, NB_CELL_WEIGHTS);
        const uint8_t *cell = nb_ring_at(ring, across.first, y);

        for (int x = across.first; x <= across.last; x++, cell += NB_GROUP) {
            const int weight = row_weight * nb_tap_weight(across, x, NB_CELL_WEIGHTS);

            for (ptrdiff_t group = 0; group < n_groups; group++) {
                if (y == down.first && x == across.first)
                    add_cell(cell + group * stride, weight, true, sums[group][sample]);
                else
                    add_cell(cell + group * stride, weight, false, sums[group][sample]);
            }
        }
    }
}

static void pool_cells(const NbRing *ring, const NbTaps *across, int n, NbTaps down,
                       float *features, ptrdiff_t feature_stride)
{
    _Alignas(64) GroupSums sums[NB_MAX_CHANNELS / NB_GROUP];
    _Alignas(64) float means[NB_GROUP][NB_POOLED_SAMPLES];

    for (int sample = 0; sample < n; sample++)
        add_cells(ring, across[sample], down, sums, sample);
    for (int group = 0; group < ring->n_groups; group++) {
        if (n < NB_POOLED_SAMPLES)
            memset(sums[group][n], 0, (NB_POOLED_SAMPLES - n) * sizeof sums[0][0]);
#pragma GCC unroll 1
        for (int sample = 0; sample < NB_POOLED_SAMPLES; sample++) {
            NB_UNROLLED
            for (int i = 0; i < NB_GROUP; i++)
                means[i][sample] = (float)sums[group][sample][i] * NB_PER_CELL_WEIGHTS + 1;
        }
        for (int i = 0; i < NB_GROUP; i++, features += feature_stride) {
            for (int sample = 0; sample < NB_POOLED_SAMPLES; sample += NB_LANES)
                vf_store(features + sample, vf_root(vf_load(means[i] + sample)));
        }
    }
}
