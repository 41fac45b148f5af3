/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The vector operations of NEON; x86/avx2.h says what each does. */
#pragma once

#define NB_LANES 4
#define NB_SPAN 4
#define NB_ROWS 4

#include "kernels/simd/vector.h"

#include <arm_neon.h>

NB_INLINE vf vf_fma(vf a, vf b, vf c)
{
    return vfmaq_f32(c, a, b);
}

NB_INLINE vf vf_if_less(vf a, vf b, vf then, vf otherwise)
{
    return vbslq_f32(vcltq_f32(a, b), then, otherwise);
}

/* NEON's own minimum and maximum treat NaN and the zeros otherwise than the reference. */
NB_INLINE vf vf_min(vf a, vf b)
{
    return vf_if_less(a, b, a, b);
}

NB_INLINE vf vf_max(vf a, vf b)
{
    return vf_if_less(b, a, a, b);
}

NB_INLINE vq v_load_wide(const uint8_t *from)
{
    return (vq)vmovl_u8(vld1_u8(from));
}

NB_INLINE vq v_average(vq a, vq b)
{
    return (vq)vrhaddq_u8((uint8x16_t)a, (uint8x16_t)b);
}

NB_INLINE vq v_min(vq a, vq b)
{
    return (vq)vminq_u8((uint8x16_t)a, (uint8x16_t)b);
}

NB_INLINE vq v_max(vq a, vq b)
{
    return (vq)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}

NB_INLINE vq v_excess(vq a, vq b)
{
    return (vq)vqsubq_u8((uint8x16_t)a, (uint8x16_t)b);
}

NB_INLINE vq v_merge(vq low, vq high)
{
    return (vq)vbslq_u16(vdupq_n_u16(0xff), (uint16x8_t)low, (uint16x8_t)high);
}

NB_INLINE vq v_shuffle(vq bytes, uint64_t pattern)
{
    const vq places = {pattern, pattern + NB_NEXT_LANE};

    return (vq)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)places);
}

NB_INLINE vi v_sad(vq a, vq b)
{
    return (vi)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8((uint8x16_t)a, (uint8x16_t)b))));
}

NB_INLINE vi v_dot(vq a, vq b)
{
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;

    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
}

NB_INLINE vi vi_abs(vi a)
{
    return vabsq_s32(a);
}

NB_INLINE vi vi_max(vi a, vi b)
{
    return vmaxq_s32(a, b);
}

NB_INLINE vi vi_fold(vi a, vi b, bool most)
{
    return most ? vpmaxq_s32(a, b) : vpaddq_s32(a, b);
}

NB_INLINE vw vw_min(vw a, vw b)
{
    return vminq_s16(a, b);
}

NB_INLINE vw vw_max(vw a, vw b)
{
    return vmaxq_s16(a, b);
}
