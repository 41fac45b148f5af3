/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mixes a layer's weights for pairs of rows. */
#include "kernels/winograd.h"

/* Each rest takes about as long as this many weights in vectors. */
#define WEIGHTS_PER_REST 1024
#define SQUARE (NB_GROUP * NB_GROUP)

NbWinograd *nb_winograd_new(const NbLayer *layer, const uint8_t *packed)
{
    const ptrdiff_t row_size = (ptrdiff_t)layer->n_inputs * 3 * SQUARE;
    const size_t size = (size_t)layer->n_outputs * NB_MIXED_ROWS * row_size;
    const int most_rests = (int)(size / WEIGHTS_PER_REST);
    const int8_t *from = (const int8_t *)packed + layer->weights_at;
    NbWinograd *winograd = layer->window == 3
                               ? aligned_alloc(64, sizeof *winograd + size +
                                                       (most_rests + 15) / 16 * 16 * sizeof(NbRest))
                               : NULL;
    int n_rests = 0;

    if (!winograd)
        return NULL;
    winograd->rests = (NbRest *)(winograd->weights + size);
    for (int i = 0; i < layer->n_outputs * NB_GROUP; i++)
        winograd->biases[0][i] = winograd->biases[1][i] =
            ((const int32_t *)(packed + layer->biases_at))[i];
    for (int group = 0; group < layer->n_outputs; group++, from += 3 * row_size) {
        winograd->first_rest[group] = n_rests;
        for (int i = 0; i < row_size; i++) {
            const int8_t p = from[i], q = from[row_size + i], r = from[2 * row_size + i];
            const int mixed[NB_MIXED_ROWS] = {p, p + q + r, p - q + r, r};
            const int output = group * NB_GROUP + i / 4 % NB_GROUP;

            winograd->biases[0][output] -= 128 * mixed[0] + 64 * mixed[2];
            winograd->biases[1][output] += 128 * mixed[3] + 64 * mixed[2];
            for (int row = 0; row < NB_MIXED_ROWS; row++) {
                const int fits = nb_clamp(mixed[row], INT8_MIN, INT8_MAX);

                winograd->weights[(group * NB_MIXED_ROWS + row) * row_size + i] = (int8_t)fits;
                if (fits != mixed[row] && n_rests++ < most_rests)
                    winograd->rests[n_rests - 1] = (NbRest){
                        output, row, i / SQUARE % 3,
                        i / SQUARE / 3 * NB_GROUP + i % SQUARE / (4 * NB_GROUP) * 4 + i % 4,
                        mixed[row] - fits};
            }
        }
    }
    winograd->first_rest[layer->n_outputs] = n_rests;
    if (n_rests <= most_rests)
        return winograd;
    free(winograd);
    return NULL;
}
