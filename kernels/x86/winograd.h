/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* kernels/winograd.h with VNNI, whose inputs are unsigned and whose sums cannot saturate. */
#pragma once

#include "kernels/winograd.h"
#include "kernels/x86/convolve.h"

typedef uint8_t Inputs __attribute__((vector_size(sizeof(Bytes)), aligned(1), may_alias));

static void mix_rows(const NbConvolution *work, const NbSpan *span)
{
    const ptrdiff_t row_size = work->layer->n_inputs * work->in_stride;
    const ptrdiff_t length = (ptrdiff_t)(span->n + 2) * NB_GROUP;
    const NbSpan own = *span;

    for (ptrdiff_t group = 0; group < row_size; group += work->in_stride) {
        for (ptrdiff_t at = group; at < group + length; at += sizeof(Inputs)) {
            const Inputs a = *(const Inputs *)(own.in[0] + at),
                         b = *(const Inputs *)(own.in[1] + at);
            const Inputs c = *(const Inputs *)(own.in[2] + at),
                         d = *(const Inputs *)(own.in[3] + at);
            const Inputs mixed[NB_MIXED_ROWS] = {a - c + 128, b + c, c - b + 128, b - d + 128};

            EACH (row, NB_MIXED_ROWS)
                *(Inputs *)(own.mixed + row * row_size + at) = mixed[row];
        }
    }
}

NB_INLINE void make_pair(const Patch patch, const NbConvolution *work, const NbSpan *span,
                         ptrdiff_t x, ptrdiff_t group)
{
    const NbWinograd *winograd = work->winograd;
    const int n_vectors = patch.n_groups * PER_GROUP, n_inputs = work->layer->n_inputs;
    const ptrdiff_t row_weights = (ptrdiff_t)3 * NB_GROUP * NB_GROUP, in_stride = work->in_stride;
    const ptrdiff_t group_weights = row_weights * NB_MIXED_ROWS * n_inputs;
    const uint8_t *weights = (const uint8_t *)winograd->weights + group * group_weights;
    const uint8_t *mixed = span->mixed + x * NB_GROUP, *in = mixed;
    Sums m[NB_MIXED_ROWS][MOST_WIDTH][MOST_VECTORS];

    for (int row = 0; row < NB_MIXED_ROWS; row++) {
        Sums sums[MOST_WIDTH][MOST_VECTORS];
        int left = n_inputs;

        EACH (i, patch.width * n_vectors)
            sums[i / n_vectors][i % n_vectors] = (Sums){0};
        do {
            add_products(patch, in, work->layer->window, weights, group_weights, sums);
            in += in_stride;
            weights += row_weights;
        } while (--left > 0);
        EACH (i, patch.width * n_vectors)
            m[row][i / n_vectors][i % n_vectors] = sums[i / n_vectors][i % n_vectors];
    }
    for (int i = winograd->first_rest[group]; i < winograd->first_rest[group + patch.n_groups];
         i++) {
        const NbRest rest = winograd->rests[i];
        const ptrdiff_t output = rest.output - group * NB_GROUP;

        in = mixed + (rest.row * n_inputs + rest.input / NB_GROUP) * in_stride +
             rest.input % NB_GROUP;
        for (ptrdiff_t at = 0; at < patch.width; at++)
            m[rest.row][at][output / NB_LANES][output % NB_LANES] +=
                rest.weight * in[(at + rest.column) * NB_GROUP];
    }
    EACH (row, 2) {
        const Sums *biases = (const Sums *)winograd->biases[row] + group * PER_GROUP;
        Sums sums[MOST_WIDTH][MOST_VECTORS];

        EACH (i, patch.width * n_vectors) {
            const ptrdiff_t at = i / n_vectors, v = i % n_vectors;

            sums[at][v] = biases[v] + (row == 0 ? m[0][at][v] + ((m[1][at][v] + m[2][at][v]) >> 1)
                                                : ((m[1][at][v] - m[2][at][v]) >> 1) - m[3][at][v]);
        }
        store_patch(patch, work, span->out[row] + x * NB_GROUP, group,
                    find_shortcut(work, span->in[1 + row], x, group), sums);
    }
}

static void convolve_two_rows(const NbConvolution *work)
{
    for (int i = 0; i < work->n_spans; i++)
        mix_rows(work, &work->spans[i]);
    make_layer(make_pair, true, 1, work);
}
