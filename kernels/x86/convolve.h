/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of simd/convolve.h for either width of x86. The includer names its intrinsics, its
 * registers and its dot product, and undoes how packing interleaves the lanes.
 *
 * The products are assembly, since with intrinsics the compilers copy and spill the sums. */
#pragma once

#include <string.h>

typedef int32_t Sums __attribute__((vector_size(sizeof(Bytes))));
typedef Bytes Parts;

NB_INLINE Bytes four_inputs(const uint8_t *from)
{
    int32_t four;

    memcpy(&four, from, sizeof four);
    return X86(set1_epi32)(four);
}

NB_INLINE Sums add_dot(Sums sums, Bytes inputs, Bytes weights)
{
    __asm__(DOT " %2, %1, %0" : "+" REGISTER(sums) : REGISTER(inputs), REGISTER(weights));
    return sums;
}

NB_INLINE Parts add_parts(Parts parts, Bytes inputs, Bytes weights)
{
    Parts products;

    __asm__("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0"
            : "+" REGISTER(parts), "=&" REGISTER(products)
            : REGISTER(inputs), REGISTER(weights));
    return parts;
}

NB_INLINE Sums widen(Parts parts)
{
    return (Sums)X86(madd_epi16)(parts, X86(set1_epi16)(1));
}

NB_INLINE Sums scale_sums(Sums sums, vf scales)
{
    return (Sums)X86(cvtps_epi32)(__builtin_convertvector(sums, vf) * scales);
}

/* A shortcut is at most 127, so what saturates first would have been clamped anyway. */
NB_INLINE Bytes pack_outputs(const Sums *sums, Bytes shortcut)
{
    const Bytes packed = X86(packs_epi16)(X86(packs_epi32)((Bytes)sums[0], (Bytes)sums[1]),
                                          X86(packs_epi32)((Bytes)sums[2], (Bytes)sums[3]));

    return X86(max_epi8)(X86(adds_epi8)(in_order(packed), shortcut), (Bytes){0});
}

#include "kernels/simd/convolve.h"
