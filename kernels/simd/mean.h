/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel `mean`. */
#pragma once

#include "kernels/formulas/blocks.h"
#include "kernels/kernels.h"

static int64_t add_up(const NbPlanes *planes, int plane, NbRect rect)
{
    const ptrdiff_t step = plane == 0 ? 1 : planes->chroma_step;
    /* Alternating chroma is read from the start of its pairs, and the other half masked. */
    const int skew = step == 2 && planes->at[plane] > planes->at[3 - plane];
    const uint64_t mask = step == 1 ? UINT64_MAX : 0x00ff00ff00ff00ffU << 8 * skew;
    const ptrdiff_t n_bytes = rect.width * step;
    int64_t total = 0;
    vq totals = {0};

    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const uint8_t *row = nb_pixel(planes, plane, rect.x, y) - skew;
        ptrdiff_t x = 0;

        for (; x + NB_VECTOR_BYTES <= n_bytes; x += NB_VECTOR_BYTES)
            totals += (vq)v_sad(v_load(row + x) & mask, (vq){0});
        for (; step == 1 && x + NB_VECTOR_BYTES / 2 <= n_bytes; x += NB_VECTOR_BYTES / 2)
            totals += (vq)v_sad(v_load_wide(row + x), (vq){0});
        for (; x < n_bytes; x += step)
            total += row[x + skew];
    }
    for (int i = 0; i < NB_LANES / 2; i++)
        total += (int64_t)totals[i];
    return total;
}

static void mean(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    const NbRect whole = nb_block(band, block);

    for (int plane = 0; plane < 3; plane++) {
        const NbRect rect = nb_mean_rect(band, whole, plane);

        sums[plane] += add_up(planes, plane, rect);
        if (plane < 2)
            sums[3 + plane] += (int64_t)rect.width * rect.height;
    }
}
