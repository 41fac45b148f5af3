/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference for a network's kernels. */
#include "kernels/c/lanes.h"

#include "kernels/cells-to-features.h"
#include "kernels/kernels.h"
#include "kernels/look.h"

#include <math.h>

static void convolve_position(const NbConvolution *work, const NbSpan *span, ptrdiff_t x, int group)
{
    const NbLayer *layer = work->layer;
    const int first = group * NB_GROUP, middle = layer->window / 2;
    const float *scales = (const float *)(work->packed + layer->scales_at) + first;
    const int8_t *weights =
        (const int8_t *)work->packed + layer->weights_at + nb_packed_weight(layer, first, 0, 0, 0);
    int sums[NB_GROUP];

    memcpy(sums, (const int *)(work->packed + layer->biases_at) + first, sizeof sums);
    for (int row = 0; row < layer->window; row++) {
        for (int input = 0; input < layer->n_inputs; input++) {
            const uint8_t *in =
                span->in[row] + input * work->in_stride + x * layer->stride * NB_GROUP;

            for (int four = 0; four < layer->window * 4; four++, in += 4) {
                for (int i = 0; i < NB_GROUP; i++, weights += 4)
                    sums[i] += (short)(in[0] * weights[0] + in[1] * weights[1] +
                                       in[2] * weights[2] + in[3] * weights[3]);
            }
        }
    }
    for (int i = 0; i < NB_GROUP; i++) {
        int value = (int)rintf((float)sums[i] * scales[i]);

        if (layer->has_shortcut)
            value += span->in[middle][group * work->in_stride + (x + middle) * NB_GROUP + i];
        span->out[0][group * work->out_stride + x * NB_GROUP + i] =
            nb_clamp(value, 0, NB_MAX_ACTIVATION);
    }
}

static void convolve(const NbConvolution *work)
{
    for (int group = 0; group < work->layer->n_outputs; group++) {
        for (const NbSpan *span = work->spans; span < work->spans + work->n_spans; span++) {
            for (int x = 0; x < span->n; x++)
                convolve_position(work, span, x, group);
        }
    }
}

void nb_network_init_c(NbKernels *kernels)
{
    kernels->look = look_at_row;
    kernels->convolve = convolve;
    kernels->pool = pool_cells;
}
