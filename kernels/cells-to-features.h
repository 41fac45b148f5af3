/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's last map -> a sample's features. The includer first defines its lanes. */
#pragma once

#include "kernels/formulas/math.h"
#include "kernels/network.h"

#include <string.h>

static void pool_cells(const NbRing *ring, NbTaps across, NbTaps down, float *features,
                       ptrdiff_t feature_stride)
{
    const int n_channels = ring->n_groups * NB_GROUP;
    int sums[NB_MAX_CHANNELS];
    float roots[NB_MAX_CHANNELS];

    memset(sums, 0, n_channels * sizeof *sums);
    for (int y = down.first; y <= down.last; y++) {
        const int row_weight = nb_tap_weight(down, y, NB_CELL_WEIGHTS);
        const uint8_t *cell = nb_ring_at(ring, across.first, y);

        for (int x = across.first; x <= across.last; x++, cell += NB_GROUP) {
            const int weight = row_weight * nb_tap_weight(across, x, NB_CELL_WEIGHTS);
            uint8_t channels[NB_MAX_CHANNELS];

            for (ptrdiff_t group = 0; group < ring->n_groups; group++)
                memcpy(channels + group * NB_GROUP, cell + group * ring->stride, NB_GROUP);
            for (int i = 0; i < n_channels; i++)
                sums[i] += weight * channels[i];
        }
    }
    for (int i = 0; i < n_channels; i++)
        roots[i] = (float)sums[i] * NB_PER_CELL_WEIGHTS + 1;
    for (int i = 0; i < n_channels; i += NB_LANES)
        vf_store(roots + i, vf_root(vf_load(roots + i)));
    for (int i = 0; i < n_channels; i += NB_GROUP) {
        NB_UNROLLED
        for (int j = i; j < i + NB_GROUP; j++)
            features[j * feature_stride] = roots[j];
    }
}
