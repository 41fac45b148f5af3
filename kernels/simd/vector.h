/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vectors of NB_LANES floats, and what the compiler does well with them on any instruction set.
 * The rest is in each set's own header; c/lanes.h says what the vf_ names mean. */
#pragma once

#include "kernels/formulas/dialect.h"

#include <string.h>

#define NB_VECTOR_BYTES (NB_LANES * 4)

typedef float vf __attribute__((vector_size(NB_VECTOR_BYTES)));
typedef uint32_t vu __attribute__((vector_size(NB_VECTOR_BYTES)));
typedef int32_t vi __attribute__((vector_size(NB_VECTOR_BYTES)));
typedef int16_t vw __attribute__((vector_size(NB_VECTOR_BYTES)));
typedef uint16_t vuw __attribute__((vector_size(NB_VECTOR_BYTES)));
/* Pixels, eight to a lane. */
typedef uint64_t vq __attribute__((vector_size(NB_VECTOR_BYTES)));

/* In a pattern for v_shuffle(), a byte that becomes 0. */
#define NB_ZERO 0x80

#define NB_PATTERN(a, b, c, d, e, f, g, h)                                                         \
    ((a) | (b) << 8 | (c) << 16 | (uint64_t)(d) << 24 | (uint64_t)(e) << 32 |                      \
     (uint64_t)(f) << 40 | (uint64_t)(g) << 48 | (uint64_t)(h) << 56)

/* The same pattern for the second lane of 16 bytes. */
#define NB_NEXT_LANE 0x0808080808080808U

NB_INLINE vf vf_set(float value)
{
    return value - (vf){0};
}

NB_INLINE vf vf_load(const float *from)
{
    vf value;

    memcpy(&value, from, sizeof value);
    return value;
}

NB_INLINE void vf_store(float *to, vf value)
{
    typedef vf unaligned __attribute__((aligned(4)));

    /* Unlike memcpy(), this tells the compiler that nothing but floats has changed. */
    *(unaligned *)to = value;
}

NB_INLINE vu vf_bits(vf value)
{
    return (vu)value;
}

NB_INLINE vf vf_from_bits(vu bits)
{
    return (vf)bits;
}

NB_INLINE vf vf_from_int(vu value)
{
    return __builtin_convertvector((vi)value, vf);
}

NB_INLINE vq v_load(const void *from)
{
    vq value;

    memcpy(&value, from, sizeof value);
    return value;
}

NB_INLINE void v_store(void *to, vq value)
{
    memcpy(to, &value, sizeof value);
}

NB_INLINE int64_t vi_total(vi values)
{
    int64_t total = 0;

    NB_UNROLLED
    for (int i = 0; i < NB_LANES; i++)
        total += values[i];
    return total;
}
