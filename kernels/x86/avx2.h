/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector operations of AVX2. Every instruction set offers these names. */
#pragma once

#define NB_LANES 8
#define NB_SPAN 4
#define NB_ROWS 2

#include "kernels/simd/vector.h"

#include <immintrin.h>

NB_INLINE vf vf_fma(vf a, vf b, vf c)
{
    return _mm256_fmadd_ps(a, b, c);
}

NB_INLINE vf vf_if_less(vf a, vf b, vf then, vf otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

NB_INLINE vf vf_min(vf a, vf b)
{
    return _mm256_min_ps(a, b);
}

NB_INLINE vf vf_max(vf a, vf b)
{
    return _mm256_max_ps(a, b);
}

/* Half a vector of bytes, as words. */
NB_INLINE vq v_load_wide(const uint8_t *from)
{
    return (vq)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}

/* Of unsigned bytes: the rounded mean, the least, the most, and a - b but not under 0. */
NB_INLINE vq v_average(vq a, vq b)
{
    return (vq)_mm256_avg_epu8((__m256i)a, (__m256i)b);
}

NB_INLINE vq v_min(vq a, vq b)
{
    return (vq)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

NB_INLINE vq v_max(vq a, vq b)
{
    return (vq)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

NB_INLINE vq v_excess(vq a, vq b)
{
    return (vq)_mm256_subs_epu8((__m256i)a, (__m256i)b);
}

/* Each word's low byte from `low`, and its high byte from `high`. */
NB_INLINE vq v_merge(vq low, vq high)
{
    return (vq)_mm256_blendv_epi8((__m256i)low, (__m256i)high, _mm256_set1_epi16(-256));
}

/* Rearranges each lane's eight bytes by an NB_PATTERN. */
NB_INLINE vq v_shuffle(vq bytes, uint64_t pattern)
{
    const vq lanes = {0, NB_NEXT_LANE, 0, NB_NEXT_LANE};

    return (vq)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)(lanes + pattern));
}

/* The sum of each lane's absolute differences, in its lower half. */
NB_INLINE vi v_sad(vq a, vq b)
{
    return (vi)_mm256_sad_epu8((__m256i)a, (__m256i)b);
}

/* The products of signed words, added in pairs. */
NB_INLINE vi v_dot(vq a, vq b)
{
    return (vi)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

NB_INLINE vi vi_abs(vi a)
{
    return (vi)_mm256_abs_epi32((__m256i)a);
}

NB_INLINE vi vi_max(vi a, vi b)
{
    return (vi)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

/* The sums, or with `most` the larger, of neighbouring pairs: those of `a`, then those of `b`. */
NB_INLINE vi vi_fold(vi a, vi b, bool most)
{
    const vi evens = (vi)_mm256_shuffle_ps((vf)a, (vf)b, 0x88);
    const vi odds = (vi)_mm256_shuffle_ps((vf)a, (vf)b, 0xdd);

    return (vi)_mm256_permute4x64_epi64(
        (__m256i)(most ? vi_max(evens, odds) : (vi)((vu)evens + (vu)odds)), 0xd8);
}

NB_INLINE vw vw_min(vw a, vw b)
{
    return (vw)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

NB_INLINE vw vw_max(vw a, vw b)
{
    return (vw)_mm256_max_epi16((__m256i)a, (__m256i)b);
}
