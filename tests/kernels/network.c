/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cases for a network's kernels. */
#include "check.h"

#include "kernels/winograd.h"

#include <string.h>

#define MOST_WIDTH 45
#define N_SPANS 2

static NbRing ring_of(Check *check, int x, int width, int n_rows, int n_groups)
{
    const ptrdiff_t stride = (ptrdiff_t)width * NB_GROUP;
    const size_t size = stride * n_groups * n_rows;
    const NbRing ring = {
        check_pixels(check, size), {x, 0, width, n_rows}, n_rows, n_groups, stride};

    for (size_t i = 0; i < size; i++)
        ring.start[i] /= 2;
    return ring;
}

/* Every lane of 16 bits is filled to the brim, often with one sign alone. */
static void fill_weights(Check *check, const NbLayer *layer, int8_t *weights)
{
    for (int output = 0; output < layer->n_outputs * NB_GROUP; output++) {
        const int low = check_int(check, 0, 2) ? -NB_MAX_WEIGHT : 0;
        const int high = !low || check_int(check, 0, 1) ? NB_MAX_WEIGHT : 0;

        for (int part = 0; part < layer->window * layer->n_inputs; part++) {
            int room[2][2] = {{NB_MAX_LANE_WEIGHT, NB_MAX_LANE_WEIGHT},
                              {NB_MAX_LANE_WEIGHT, NB_MAX_LANE_WEIGHT}};

            for (int i = 0; i < layer->window * NB_GROUP; i++) {
                int *left = room[i / 2 % 2];
                const int weight = nb_clamp(check_int(check, low, high), -left[0], left[1]);

                left[weight > 0] -= abs(weight);
                weights[nb_packed_weight(layer, output, part / layer->n_inputs, i / NB_GROUP,
                                         part % layer->n_inputs * NB_GROUP + i % NB_GROUP)] =
                    (int8_t)weight;
            }
        }
    }
}

static uint8_t *make_layer(Check *check, NbLayer *layer)
{
    layer->stride = layer->window == 2 ? 2 : 1;
    layer->has_shortcut = layer->stride == 1 && check_int(check, 0, 1);
    layer->n_outputs = check_int(check, 1, 5);
    layer->n_inputs = layer->has_shortcut ? layer->n_outputs : check_int(check, 1, 3);

    const int n = layer->n_outputs * NB_GROUP;
    uint8_t *packed = check_alloc(check, (size_t)8 * n + nb_packed_weight(layer, n, 0, 0, 0));

    layer->biases_at = 0;
    layer->scales_at = 4 * n;
    layer->weights_at = 8 * n;
    for (int i = 0; i < n; i++) {
        const int most = i % 7 ? 20000 : (1 << 29) - 1;

        ((int *)packed)[i] = check_int(check, -most, most);
        /* A power of two makes ties. */
        ((float *)packed)[n + i] = i % 3 ? check_float(check, 1e-4F, 4e-3F) : i % 2 ? 0x1p-7F : 2;
    }
    fill_weights(check, layer, (int8_t *)packed + layer->weights_at);
    return packed;
}

/* Two rows of a layer: singly, or with `winograd` as a pair. */
static NbRing convolve(Check *check, const NbKernels *kernels, NbConvolution work, const NbRing *in,
                       int n)
{
    const NbRing out = ring_of(check, 0, n + NB_SPAN_OVERRUN, N_SPANS, work.layer->n_outputs);
    NbSpan spans[N_SPANS];

    for (int y = 0; y < N_SPANS; y++) {
        spans[y] = (NbSpan){.out = {nb_ring_at(&out, 0, y), nb_ring_at(&out, 0, y + 1)}, .n = n};
        for (int row = 0; row < NB_MIXED_ROWS; row++)
            spans[y].in[row] = nb_ring_at(in, 0, y + row);
    }
    spans[0].mixed = ring_of(check, 0, in->rect.width, NB_MIXED_ROWS, in->n_groups).start;
    work.in_stride = in->stride;
    work.out_stride = out.stride;
    work.spans = spans;
    work.n_spans = work.winograd ? 1 : N_SPANS;
    (work.winograd ? kernels->convolve_two_rows : kernels->convolve)(&work);
    return out;
}

static bool gives_the_reference(Check *check, NbConvolution work)
{
    const NbLayer *layer = work.layer;
    const int n = check_int(check, 1, MOST_WIDTH);
    const NbRing in = ring_of(check, 0, (n + NB_SPAN_OVERRUN - 1) * layer->stride + layer->window,
                              NB_MIXED_ROWS, layer->n_inputs);

    check_describe(check, ", window %d, %d to %d groups, %d wide", layer->window, layer->n_inputs,
                   layer->n_outputs, n);
    const NbRing actual = convolve(check, &check->tested, work, &in, n);

    work.winograd = NULL;
    const NbRing expected = convolve(check, &check->reference, work, &in, n);

    for (ptrdiff_t row = 0; row < (ptrdiff_t)N_SPANS * layer->n_outputs; row++) {
        if (memcmp(expected.start + row * expected.stride, actual.start + row * actual.stride,
                   (size_t)n * NB_GROUP) != 0)
            return false;
    }
    return true;
}

bool check_convolve(Check *check)
{
    NbLayer layer = {.window = check_int(check, 1, 3)};
    const uint8_t *packed = make_layer(check, &layer);

    return gives_the_reference(check, (NbConvolution){.layer = &layer, .packed = packed});
}

/* With weights whose mixtures fit a byte, but for a few. */
bool check_winograd(Check *check)
{
    NbLayer layer = {.window = 3};
    uint8_t *packed = make_layer(check, &layer);
    int8_t *weights = (int8_t *)packed + layer.weights_at;

    if (!check->tested.convolve_two_rows)
        return true;
    for (size_t i = 0; i < nb_packed_weight(&layer, layer.n_outputs * NB_GROUP, 0, 0, 0); i++)
        weights[i] = (int8_t)(weights[i] * 2 / 3);
    for (int i = 0; i < 3; i++) {
        const int output = check_int(check, 0, layer.n_outputs * NB_GROUP - 1),
                  column = check_int(check, 0, 2);
        const int input = check_int(check, 0, layer.n_inputs * NB_GROUP - 1);

        for (int row = 0; row < 3; row++)
            weights[nb_packed_weight(&layer, output, row, column, input)] =
                check_int(check, 0, 1) ? NB_MAX_WEIGHT : -NB_MAX_WEIGHT;
    }
    NbWinograd *winograd = nb_winograd_new(&layer, packed);
    const bool same = winograd && gives_the_reference(check, (NbConvolution){.layer = &layer,
                                                                             .packed = packed,
                                                                             .winograd = winograd});

    free(winograd);
    return same;
}

bool check_look(Check *check)
{
    const int width = check_int(check, 1, 700), height = check_int(check, 1, 40);
    const int step = check_int(check, 0, 2) ? NB_STEP_ONE / 2 << check_int(check, 0, 3)
                                            : check_int(check, NB_STEP_ONE / 3, 9 * NB_STEP_ONE);
    const NbView view = {{check_int(check, 0, width - 1) / 8 * 2, width - 1, step, 1024},
                         {0, height - 1, step, 32}};
    const NbPicture picture = {.limited_range = check_int(check, 0, 1),
                               .matrix = check_int(check, NB_MATRIX_BT601, NB_MATRIX_FCC)};
    const int x = check_int(check, 0, 20), n = check_int(check, 1, 200), y = check_int(check, 0, 3);
    const NbRing rings[2] = {ring_of(check, x, n, 1, NB_INPUT_GROUPS),
                             ring_of(check, x, n, 1, NB_INPUT_GROUPS)};
    NbLook look;

    nb_look_init(&look, &picture, &view, x, n,
                 check_alloc(check, (nb_look_size(&view, n) + 3) / 4 * 4));
    look.planes = check_planes(check, width, height);
    check_describe(check, ", step %d, %d from %d,%d", step, n, x, y);
    check->reference.look(&look, &rings[0], x, y, n);
    check->tested.look(&look, &rings[1], x, y, n);
    return memcmp(rings[0].start, rings[1].start, NB_INPUT_GROUPS * rings[0].stride) == 0;
}

bool check_pool(Check *check)
{
    const NbRing ring = ring_of(check, 0, 6, 6, check_int(check, 1, 5));
    const size_t size = sizeof(float) * NB_POOLED_SAMPLES * ring.n_groups * NB_GROUP;
    uint32_t *expected = check_alloc(check, size), *actual = check_alloc(check, size);
    const int n = check_int(check, 1, NB_POOLED_SAMPLES);
    NbTaps taps[1 + NB_POOLED_SAMPLES];

    for (int i = 0; i <= NB_POOLED_SAMPLES; i++)
        taps[i] = nb_taps(check_int(check, 0, 6 * 256), check_int(check, 1, 6 * 256), 0, 5);
    check->reference.pool(&ring, taps + 1, n, taps[0], (float *)expected, NB_POOLED_SAMPLES);
    check->tested.pool(&ring, taps + 1, n, taps[0], (float *)actual, NB_POOLED_SAMPLES);
    return memcmp(expected, actual, size) == 0;
}
