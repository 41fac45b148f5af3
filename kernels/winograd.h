/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A 3x3 layer two rows at a time, with four rows of products in place of six: Winograd's F(2, 3).
 *
 * Input rows a, b, c, d are mixed into a - c, b + c, c - b and b - d, and the kernel's rows p, q, r
 * into p, p + q + r, p - q + r and r. If those make the sums m0 to m3, the upper row's sum is
 * m0 + (m1 + m2) / 2, and the lower's (m1 - m2) / 2 - m3, exactly. Inputs have seven bits, so mixed
 * ones fit a byte, with 128 added to the differences. Nearly all mixed weights do too. */
#pragma once

#include "kernels/network.h"

#define NB_MIXED_ROWS 4

/* What of a mixed weight did not fit its byte. */
typedef struct NbRest {
    int output, row, column, input, weight;
} NbRest;

typedef struct NbWinograd {
    _Alignas(64) int32_t biases[2][NB_MAX_CHANNELS]; /* By output row, less what the 128s add. */
    int first_rest[NB_MAX_CHANNELS / NB_GROUP + 1];  /* By output group. */
    NbRest *rests;
    _Alignas(64) int8_t weights[]; /* As a layer's, with four kernel rows. */
} NbWinograd;

/* NULL unless the layer is 3x3, and has few enough rests to gain. Free it with free(). */
NB_API NbWinograd *nb_winograd_new(const NbLayer *layer, const uint8_t *packed);
