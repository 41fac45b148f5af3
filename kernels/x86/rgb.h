/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Unpacks RGB with AVX2, 32 pixels of two rows at a time. */
#pragma once

#include "kernels/simd/unpack.h"

#define RGB_PIXELS 32

/* Eight pixels as R, G, B, G. Green comes twice because its weight in luma fits no signed byte. */
NB_INLINE __m256i load_rgbg(const uint8_t *from, int step, __m256i order)
{
    /* With three bytes a pixel the upper half loads early, so that nothing is read past the end. */
    const __m256i bytes =
        step == 4 ? _mm256_loadu_si256((const __m256i *)from)
                  : _mm256_loadu2_m128i((const __m128i *)(from + 8), (const __m128i *)from);

    return _mm256_shuffle_epi8(bytes, order);
}

NB_INLINE __m256i byte_weights(int8_t red, int8_t green, int8_t blue, int8_t green_again)
{
    return _mm256_unpacklo_epi16(
        _mm256_unpacklo_epi8(_mm256_set1_epi8(red), _mm256_set1_epi8(green)),
        _mm256_unpacklo_epi8(_mm256_set1_epi8(blue), _mm256_set1_epi8(green_again)));
}

/* Each pixel's weighted sum, in 32 bits. */
NB_INLINE __m256i weigh(__m256i pixels, __m256i weights)
{
    return _mm256_madd_epi16(_mm256_maddubs_epi16(pixels, weights), _mm256_set1_epi16(1));
}

/* Packing works within halves; this restores the order of groups of four bytes. */
NB_INLINE void store_packed(uint8_t *to, vuw first, vuw second)
{
    const __m256i bytes = _mm256_packus_epi16((__m256i)(first >> 8), (__m256i)(second >> 8));

    v_store(to, (vq)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

NB_INLINE vuw rgb_luma(__m256i first, __m256i second)
{
    const __m256i weights = byte_weights(77, 51, 29, 99);

    return (vuw)_mm256_packus_epi32(weigh(first, weights), weigh(second, weights)) + 128;
}

/* Cb and Cr in turn, from eight pixels that are already the mean of two rows. The weights are
 * negated, because -128 fits a byte and 128 does not. */
NB_INLINE __m256i negated_chroma(__m256i pixels)
{
    const __m256i weights =
        _mm256_blend_epi32(byte_weights(43, 85, -128, 0), byte_weights(-128, 107, 21, 0), 0xaa);

    return weigh(_mm256_avg_epu8(pixels, _mm256_shuffle_epi32(pixels, 0xb1)), weights);
}

NB_INLINE void unpack_rgb_vectors(const uint8_t *top, const uint8_t *bottom, int step,
                                  __m256i order, uint8_t *upper, uint8_t *lower, uint8_t *chroma)
{
    vuw luma[2][2], colour[2];

    NB_UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        const ptrdiff_t left = half * 16 * step, right = left + (ptrdiff_t)8 * step;
        const __m256i a = load_rgbg(top + left, step, order),
                      b = load_rgbg(top + right, step, order);
        const __m256i c = load_rgbg(bottom + left, step, order);
        const __m256i d = load_rgbg(bottom + right, step, order);

        luma[0][half] = rgb_luma(a, b);
        luma[1][half] = rgb_luma(c, d);
        colour[half] = 32895 - (vuw)_mm256_packs_epi32(negated_chroma(_mm256_avg_epu8(a, c)),
                                                       negated_chroma(_mm256_avg_epu8(b, d)));
    }
    store_packed(upper, luma[0][0], luma[0][1]);
    store_packed(lower, luma[1][0], luma[1][1]);
    store_packed(chroma, colour[0], colour[1]);
}

NB_INLINE void unpack_rgb_rows(const NbPacking *packing, const uint8_t *const *rows, int width,
                               int step, uint8_t *upper, uint8_t *lower, uint8_t *chroma)
{
    const int *offsets = packing->offsets;
    const uint8_t *top = rows[0] - offsets[0], *bottom = rows[3] - offsets[0];
    const vu starts = step == 4 ? (vu){0, 4, 8, 12, 0, 4, 8, 12} : (vu){0, 3, 6, 9, 4, 7, 10, 13};
    const uint32_t pixel = offsets[0] | offsets[1] << 8 | offsets[2] << 16 | offsets[1] << 24;
    const __m256i order = (__m256i)(starts * 0x01010101U + pixel);

    for (int next = 0; next < width; next += RGB_PIXELS) {
        const ptrdiff_t x = nb_min(next, width - RGB_PIXELS);

        unpack_rgb_vectors(top + x * step, bottom + x * step, step, order, upper + x, lower + x,
                           chroma + x);
    }
}

static void unpack_avx2(const NbPacking *packing, const uint8_t *const *rows, int width,
                        uint8_t *upper, uint8_t *lower, uint8_t *chroma)
{
    if (packing->kind != NB_RGB || width < RGB_PIXELS)
        unpack(packing, rows, width, upper, lower, chroma);
    else if (packing->steps[0] == 3)
        unpack_rgb_rows(packing, rows, width, 3, upper, lower, chroma);
    else
        unpack_rgb_rows(packing, rows, width, 4, upper, lower, chroma);
}
