/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lanes that the formulas are written in, as plain C: one float. Each instruction set and
 * OpenCL defines the same names, with the same rounding. */
#pragma once

#include "kernels/formulas/dialect.h"

#include <math.h>

#define NB_LANES 1
#define NB_SPAN 4 /* Vectors of samples that are scored together... */
#define NB_ROWS 2 /* ...against this many rows of the matrix, or centres. */

typedef float vf;
typedef uint32_t vu;

NB_INLINE vf vf_set(float value)
{
    return value;
}

NB_INLINE vf vf_load(const float *from)
{
    return *from;
}

NB_INLINE void vf_store(float *to, vf value)
{
    *to = value;
}

NB_INLINE vf vf_fma(vf a, vf b, vf c)
{
    return fmaf(a, b, c);
}

NB_INLINE vf vf_if_less(vf a, vf b, vf then, vf otherwise)
{
    return a < b ? then : otherwise;
}

/* Both give `b` if either is NaN, or if they are equal. */
NB_INLINE vf vf_min(vf a, vf b)
{
    return a < b ? a : b;
}

NB_INLINE vf vf_max(vf a, vf b)
{
    return a > b ? a : b;
}

NB_INLINE vu vf_bits(vf value)
{
    return (vu)nb_float_bits(value);
}

NB_INLINE vf vf_from_bits(vu bits)
{
    const union {
        vu bits;
        vf value;
    } both = {bits};

    return both.value;
}

/* Reads the bits as a signed integer. */
NB_INLINE vf vf_from_int(vu value)
{
    return (float)(int32_t)value;
}
