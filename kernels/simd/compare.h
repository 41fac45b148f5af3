/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel `compare`. */
#pragma once

#include "kernels/kernels.h"

static void compare(const uint8_t *a, const uint8_t *b, ptrdiff_t stride, int n_rows,
                    uint16_t *sums)
{
    for (ptrdiff_t x = 0; x < stride; x += NB_VECTOR_BYTES) {
        vq totals = {0};

        for (ptrdiff_t at = x; at < n_rows * stride; at += stride)
            totals += (vq)v_sad(v_load(a + at), v_load(b + at));
        for (int i = 0; i < NB_LANES / 2; i++)
            *sums++ = (uint16_t)totals[i];
    }
}
