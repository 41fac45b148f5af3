/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logarithms, powers, roots and quotients from add, multiply and fma alone, so that every device
 * gives the same bits: each library and driver rounds its own differently.
 *
 * The includer first defines its lanes; see c/lanes.h. */
#pragma once

#include "kernels/formulas/dialect.h"

#define NB_LOG2_E 1.44269504f
#define NB_LN_2 0.693147181f

NB_INLINE vf vf_abs(vf x)
{
    return vf_from_bits(vf_bits(x) & 0x7fffffffU);
}

/* -0 becomes +0. Mesa's compiler gives a zero either sign. */
NB_INLINE vf vf_plain_zero(vf x)
{
    return vf_if_less(vf_set(0.0f), vf_abs(x), x, vf_set(0.0f));
}

/* NaN becomes `low`. */
NB_INLINE vf vf_clamp(vf x, float low, float high)
{
    return vf_min(vf_max(x, vf_set(low)), vf_set(high));
}

NB_INLINE vf vf_horner(vf sum, vf x, float coefficient)
{
    return vf_fma(sum, x, vf_set(coefficient));
}

/* For positive, normal x; within 2e-6. */
NB_INLINE vf vf_log(vf x)
{
    const unsigned root_half = 0x3f3504f3U;
    const vu bits = vf_bits(x) + (0x3f800000U - root_half);
    const vf f = vf_from_bits((bits & 0x7fffffU) + root_half) - 1.0f;
    vf sum = vf_horner(vf_set(-0.143198412f), f, 0.223300674f);

    sum = vf_horner(sum, f, -0.254724653f);
    sum = vf_horner(sum, f, 0.332258729f);
    sum = vf_horner(sum, f, -0.499850514f);
    sum = vf_horner(sum, f, 1.00001278f);
    return vf_fma(vf_from_int(bits >> 23) - 127.0f, vf_set(NB_LN_2), sum * f);
}

/* Adding this leaves the nearest integer in the low bits. */
#define NB_ROUNDER 12582912.0f
/* Powers stop here, well clear of subnormal numbers, which some devices flush. */
#define NB_MAX_EXPONENT 64.0f

/* 2^x for x up to NB_MAX_EXPONENT; within 2e-7 of it, relatively. */
NB_INLINE vf vf_exp2(vf x)
{
    const vf bounded = vf_max(x, vf_set(-NB_MAX_EXPONENT));
    const vf rounded = bounded + NB_ROUNDER;
    const vf f = bounded - (rounded - NB_ROUNDER);
    vf sum = vf_horner(vf_set(0.00132647269f), f, 0.00967151266f);

    sum = vf_horner(sum, f, 0.0555073374f);
    sum = vf_horner(sum, f, 0.240222421f);
    sum = vf_horner(sum, f, 0.693146978f);
    return vf_from_bits(vf_bits(vf_horner(sum, f, 1.0f)) + (vf_bits(rounded) << 23));
}

/* The same within 1e-4, and exact at whole numbers. */
NB_INLINE vf vf_rough_exp2(vf x)
{
    const vf bounded = vf_max(x, vf_set(-NB_MAX_EXPONENT));
    const vf rounded = bounded + NB_ROUNDER;
    const vf f = bounded - (rounded - NB_ROUNDER);
    const vf sum = vf_horner(vf_horner(vf_set(0.0550089286f), f, 0.24221096f), f, 0.693282928f);

    return vf_from_bits(vf_bits(vf_horner(sum, f, 1.0f)) + (vf_bits(rounded) << 23));
}

/* 1 / x for positive, normal x, by Newton's method. */
NB_INLINE vf vf_inverse(vf x)
{
    vf y = vf_from_bits(0x7ef311c7U - vf_bits(x));

    NB_UNROLLED
    for (int i = 0; i < 3; i++)
        y = vf_fma(y, vf_fma(-x, y, vf_set(1.0f)), y);
    return y;
}

/* a / b given vf_inverse(b). A quotient that a float can hold comes out exactly. */
NB_INLINE vf vf_divide(vf a, vf b, vf inverse)
{
    const vf quotient = a * inverse;

    return vf_fma(vf_fma(-quotient, b, a), inverse, quotient);
}

/* 1 / sqrt(x) for positive, normal x; within 5e-6 of it, relatively. */
NB_INLINE vf vf_inverse_root(vf x)
{
    const vf factor = x * -0.5f;
    vf y = vf_from_bits(0x5f375a86U - (vf_bits(x) >> 1));

    NB_UNROLLED
    for (int i = 0; i < 2; i++)
        y = y * vf_horner(factor * y, y, 1.5f);
    return y;
}

/* For x of 0 or more. */
NB_INLINE vf vf_root(vf x)
{
    return x * vf_inverse_root(vf_max(x, vf_set(1e-20f)));
}

NB_INLINE vf vf_hypot(vf a, vf b)
{
    return vf_root(vf_fma(a, a, b * b));
}
