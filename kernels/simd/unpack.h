/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Unpacking, as loops with constant steps that the compiler turns into vectors. */
#pragma once

#include "kernels/kernels.h"

NB_INLINE int unpack_at(const uint8_t *row, ptrdiff_t x, int step, int spare_bits)
{
    uint16_t word;

    if (!spare_bits)
        return row[x * step];
    memcpy(&word, row + x * step, sizeof word);
    return nb_min(word >> spare_bits, 255);
}

NB_INLINE void unpack_luma(const uint8_t *restrict row, int width, int step, int spare_bits,
                           uint8_t *restrict to)
{
    for (ptrdiff_t x = 0; x < width; x++)
        to[x] = unpack_at(row, x, step, spare_bits);
}

/* Halves one component of two rows at pair `x`; `pair` is 2 if each pixel has its own sample. */
NB_INLINE int unpack_mean(const uint8_t *upper, const uint8_t *lower, ptrdiff_t x, int step,
                          int pair, int spare_bits)
{
    const ptrdiff_t left = x * pair, right = left + pair - 1;

    return nb_average(nb_average(unpack_at(upper, left, step, spare_bits),
                                 unpack_at(lower, left, step, spare_bits)),
                      nb_average(unpack_at(upper, right, step, spare_bits),
                                 unpack_at(lower, right, step, spare_bits)));
}

NB_INLINE void unpack_yuv(const uint8_t *const *shared_rows, int width, int luma_step, int step,
                          int pair, int spare_bits, uint8_t *upper, uint8_t *lower,
                          uint8_t *restrict chroma)
{
    const uint8_t *rows[6];

    memcpy(rows, shared_rows, sizeof rows);
    unpack_luma(rows[0], width, luma_step, spare_bits, upper);
    unpack_luma(rows[3], width, luma_step, spare_bits, lower);
    if (step == 0) {
        memset(chroma, 128, width);
        return;
    }
    for (ptrdiff_t x = 0; x < width / 2; x++) {
        chroma[2 * x] = unpack_mean(rows[1], rows[4], x, step, pair, spare_bits);
        chroma[2 * x + 1] = unpack_mean(rows[2], rows[5], x, step, pair, spare_bits);
    }
}

NB_INLINE void unpack_rgb_luma(const uint8_t *red, const uint8_t *green, const uint8_t *blue,
                               int width, int step, uint8_t *restrict to)
{
    for (ptrdiff_t x = 0; x < width; x++)
        to[x] = nb_rgb_to_y(red[x * step], green[x * step], blue[x * step]);
}

NB_INLINE void unpack_rgb(const uint8_t *const *shared_rows, int width, int step, uint8_t *upper,
                          uint8_t *lower, uint8_t *restrict chroma)
{
    const uint8_t *rows[6];

    memcpy(rows, shared_rows, sizeof rows);
    unpack_rgb_luma(rows[0], rows[1], rows[2], width, step, upper);
    unpack_rgb_luma(rows[3], rows[4], rows[5], width, step, lower);
    for (ptrdiff_t x = 0; x < width / 2; x++) {
        const int red = unpack_mean(rows[0], rows[3], x, step, 2, 0);
        const int green = unpack_mean(rows[1], rows[4], x, step, 2, 0);
        const int blue = unpack_mean(rows[2], rows[5], x, step, 2, 0);

        chroma[2 * x] = nb_rgb_to_cb(red, green, blue);
        chroma[2 * x + 1] = nb_rgb_to_cr(red, green, blue);
    }
}

/* Bytes between luma samples, between chroma samples (0: grey), chroma samples to a pair of
 * pixels, and spare bits. A format with another shape goes through the reference kernel. */
#define YUV_SHAPES(SHAPE)                                                                          \
    SHAPE(1, 1, 1, 0)                                                                              \
    SHAPE(1, 2, 1, 0)                                                                              \
    SHAPE(1, 1, 2, 0)                                                                              \
    SHAPE(2, 4, 1, 0)                                                                              \
    SHAPE(2, 4, 1, 8)                                                                              \
    SHAPE(2, 2, 1, 2)                                                                              \
    SHAPE(1, 0, 2, 0)                                                                              \
    SHAPE(2, 0, 2, 8)

static void unpack(const NbPacking *packing, const uint8_t *const *rows, int width, uint8_t *upper,
                   uint8_t *lower, uint8_t *chroma)
{
    const int chroma_step = packing->kind == NB_GREY ? 0 : packing->steps[1];

    if (packing->kind == NB_RGB) {
        if (packing->steps[0] == 3)
            unpack_rgb(rows, width, 3, upper, lower, chroma);
        else
            unpack_rgb(rows, width, 4, upper, lower, chroma);
        return;
    }
#define TRY_SHAPE(luma_step, step, pair, bits)                                                     \
    if (packing->steps[0] == (luma_step) && chroma_step == (step) &&                               \
        2 - packing->x_shift == (pair) && packing->spare_bits == (bits)) {                         \
        unpack_yuv(rows, width, luma_step, step, pair, bits, upper, lower, chroma);                \
        return;                                                                                    \
    }
    YUV_SHAPES(TRY_SHAPE)
    nb_unpack_c(packing, rows, width, upper, lower, chroma);
}
