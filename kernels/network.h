/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the CPU's network kernels are given. */
#pragma once

#include "kernels/formulas/network.h"
#include "kernels/picture.h"

#define NB_MAX_CHANNELS 1024
#define NB_MAX_WEIGHT 63
/* Without an instruction for dot products, the products of one kernel row and one group of inputs
 * are added in two lanes of 16 bits: one for inputs 0 and 1 of every four, and one for 2 and 3. In
 * each, the weights of one sign add up to at most this. */
#define NB_MAX_LANE_WEIGHT (INT16_MAX / NB_MAX_ACTIVATION)

/* A kernel may write this many positions past a span, and reads what those would need. */
#define NB_SPAN_OVERRUN 3

/* Features are made for at most this many samples at once, and written for just as many. */
#define NB_POOLED_SAMPLES 16

/* The latest rows of a rectangle of a map, as [row][group][position][channel]. */
typedef struct NbRing {
    uint8_t *start; /* Of the rectangle's first position. */
    NbRect rect;
    int n_rows, n_groups;
    ptrdiff_t stride; /* From group to group. */
} NbRing;

static inline uint8_t *nb_ring_at(const NbRing *ring, int x, int y)
{
    return ring->start + (ptrdiff_t)(y % ring->n_rows) * ring->n_groups * ring->stride +
           (ptrdiff_t)(x - ring->rect.x) * NB_GROUP;
}

/* Positions side by side that a layer is to make, in one row or in a pair. */
typedef struct NbSpan {
    const uint8_t *in[4]; /* By row: the first position that is read. */
    uint8_t *out[2];
    uint8_t *mixed; /* For a pair: the same position, in room for four rows like the input's. */
    int n;
} NbSpan;

typedef struct NbConvolution {
    const NbLayer *layer;
    const uint8_t *packed; /* Aligned to a cache line. */
    const struct NbWinograd *winograd;
    ptrdiff_t in_stride, out_stride;
    const NbSpan *spans; /* Those of one row run from left to right. */
    int n_spans;
} NbConvolution;

/* More than three taps are filled out to a multiple of this. */
#define NB_TAP_UNIT 8

/* The taps across of a plane's pixels in a view, from its pixel `first` on. */
typedef struct NbColumns {
    int first, n_taps;
    int *starts;       /* [pixel] */
    uint16_t *weights; /* [pixel][tap] */
} NbColumns;

/* What turns a picture into the first map. */
typedef struct NbLook {
    NbPlanes planes;
    NbView view;
    NbInputColour colour;
    NbColumns columns[2]; /* Luma and chroma. */
    uint16_t *sums;       /* Room for a row of the picture. */
} NbLook;

NB_API NbInputColour nb_input_colour(const NbPicture *picture);

/* The memory that looking at `n` positions of each row takes. */
NB_API size_t nb_look_size(const NbView *view, int n);
/* For the positions from `x` on. The planes are left to the caller. */
NB_API void nb_look_init(NbLook *look, const NbPicture *picture, const NbView *view, int x, int n,
                         void *memory);

/* Where weight [output][row][column][input] lies among a layer's packed weights. */
static inline size_t nb_packed_weight(const NbLayer *layer, int output, int row, int column,
                                      int input)
{
    const size_t kernel_row = (size_t)output / NB_GROUP * layer->window + row;
    const size_t square =
        (kernel_row * layer->n_inputs + input / NB_GROUP) * layer->window + column;

    return ((square * 4 + input % NB_GROUP / 4) * NB_GROUP + output % NB_GROUP) * 4 + input % 4;
}
