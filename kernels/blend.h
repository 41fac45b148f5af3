/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops in which the overlay spends its time, written for the compiler to vectorise. */
#pragma once

#include "kernels/kernels.h"

static void blend_8(uint8_t *restrict rows, ptrdiff_t stride, int n_rows,
                    const uint16_t *restrict keep, const uint16_t *restrict add, int n,
                    uint16_t mask)
{
    for (; n_rows > 0; n_rows--, rows += stride) {
        for (int i = 0; i < n; i++)
            rows[i] = (uint16_t)(rows[i] * keep[i] + add[i]) >> 8;
    }
}

/* In halves, so that every product fits 16 bits. */
static void blend_16(uint8_t *restrict rows, ptrdiff_t stride, int n_rows,
                     const uint16_t *restrict keep, const uint16_t *restrict add, int n,
                     uint16_t mask)
{
    typedef uint16_t Unaligned __attribute__((aligned(1)));

    for (; n_rows > 0; n_rows--, rows += stride) {
        Unaligned *values = (Unaligned *)rows;

        for (int i = 0; i < n; i++) {
            const uint16_t kept =
                (values[i] >> 8) * keep[i] + ((uint16_t)((values[i] & 0xff) * keep[i]) >> 8);

            values[i] = (kept + add[i]) & mask;
        }
    }
}
