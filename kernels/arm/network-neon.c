/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's kernels for NEON, with dot products and without. */
#include "kernels/arm/neon.h"

#include "kernels/cells-to-features.h"
#include "kernels/kernels.h"
#include "kernels/look.h"

#define MOST_GROUPS 1
#define PATCH_UNIT(dot) ((dot) ? 2 : 1)

typedef int8x16_t Bytes;
typedef int32x4_t Sums;

typedef struct Parts {
    int16x8_t low, high;
} Parts;

NB_INLINE Bytes four_inputs(const uint8_t *from)
{
    int32_t four;

    memcpy(&four, from, sizeof four);
    return vreinterpretq_s8_s32(vdupq_n_s32(four));
}

/* In assembly, so that the rest of this file runs on processors without it. */
NB_INLINE Sums add_dot(Sums sums, Bytes inputs, Bytes weights)
{
    __asm__(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b"
            : "+w"(sums)
            : "w"(inputs), "w"(weights));
    return sums;
}

NB_INLINE Parts add_parts(Parts parts, Bytes inputs, Bytes weights)
{
    return (Parts){vmlal_s8(parts.low, vget_low_s8(inputs), vget_low_s8(weights)),
                   vmlal_high_s8(parts.high, inputs, weights)};
}

NB_INLINE Sums widen(Parts parts)
{
    return vpaddlq_s16(vpaddq_s16(parts.low, parts.high));
}

NB_INLINE Sums scale_sums(Sums sums, vf scales)
{
    return vcvtnq_s32_f32(vcvtq_f32_s32(sums) * (float32x4_t)scales);
}

/* A shortcut is at most 127, so what saturates first would have been clamped anyway. */
NB_INLINE Bytes pack_outputs(const Sums *sums, Bytes shortcut)
{
    const Bytes packed = vqmovn_high_s16(vqmovn_s16(vqmovn_high_s32(vqmovn_s32(sums[0]), sums[1])),
                                         vqmovn_high_s32(vqmovn_s32(sums[2]), sums[3]));

    return vmaxq_s8(vqaddq_s8(packed, shortcut), vdupq_n_s8(0));
}

#include "kernels/simd/convolve.h"

void nb_network_init_neon(NbKernels *kernels, bool has_dot)
{
    kernels->look = look_at_row;
    kernels->convolve = has_dot ? convolve_by_dots : convolve_by_parts;
    kernels->pool = pool_cells;
}
