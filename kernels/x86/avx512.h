/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector operations of AVX-512; avx2.h says what each does. */
#pragma once

#define NB_LANES 16
#define NB_SPAN 2
#define NB_ROWS 8

#include "kernels/simd/vector.h"

#include <immintrin.h>

NB_INLINE vf vf_fma(vf a, vf b, vf c)
{
    return _mm512_fmadd_ps(a, b, c);
}

NB_INLINE vf vf_if_less(vf a, vf b, vf then, vf otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

NB_INLINE vf vf_min(vf a, vf b)
{
    return _mm512_min_ps(a, b);
}

NB_INLINE vf vf_max(vf a, vf b)
{
    return _mm512_max_ps(a, b);
}

NB_INLINE vq v_load_wide(const uint8_t *from)
{
    return (vq)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)from));
}

NB_INLINE vq v_average(vq a, vq b)
{
    return (vq)_mm512_avg_epu8((__m512i)a, (__m512i)b);
}

NB_INLINE vq v_min(vq a, vq b)
{
    return (vq)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

NB_INLINE vq v_max(vq a, vq b)
{
    return (vq)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

NB_INLINE vq v_excess(vq a, vq b)
{
    return (vq)_mm512_subs_epu8((__m512i)a, (__m512i)b);
}

NB_INLINE vq v_merge(vq low, vq high)
{
    return (vq)_mm512_mask_blend_epi8(0xaaaaaaaaaaaaaaaaU, (__m512i)low, (__m512i)high);
}

NB_INLINE vq v_shuffle(vq bytes, uint64_t pattern)
{
    const vq lanes = {0, NB_NEXT_LANE, 0, NB_NEXT_LANE, 0, NB_NEXT_LANE, 0, NB_NEXT_LANE};

    return (vq)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)(lanes + pattern));
}

NB_INLINE vi v_sad(vq a, vq b)
{
    return (vi)_mm512_sad_epu8((__m512i)a, (__m512i)b);
}

NB_INLINE vi v_dot(vq a, vq b)
{
    return (vi)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

NB_INLINE vi vi_abs(vi a)
{
    return (vi)_mm512_abs_epi32((__m512i)a);
}

NB_INLINE vi vi_max(vi a, vi b)
{
    return (vi)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

NB_INLINE vi vi_fold(vi a, vi b, bool most)
{
    const vi places = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    const vi evens = (vi)_mm512_permutex2var_epi32((__m512i)a, (__m512i)places, (__m512i)b);
    const vi odds = (vi)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(places + 1), (__m512i)b);

    return most ? vi_max(evens, odds) : (vi)((vu)evens + (vu)odds);
}
