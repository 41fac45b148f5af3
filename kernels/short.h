/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inline loops for the short vectors of fitting, where a call would cost more than it saves. They
 * are four lanes wide on every processor, so that all sum in one order. */
#pragma once

#define NB_LANES 4
#include "kernels/simd/vector.h"

static inline float vf_total(vf v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

static inline float nb_dot(const float *a, const float *b, size_t n)
{
    vf sums = {0};
    size_t i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES)
        sums += vf_load(a + i) * vf_load(b + i);
    float sum = vf_total(sums);

    for (; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* y += factor * x */
static inline void nb_add_scaled(float *y, float factor, const float *x, size_t n)
{
    size_t i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES)
        vf_store(y + i, vf_load(y + i) + factor * vf_load(x + i));
    for (; i < n; i++)
        y[i] += factor * x[i];
}

/* The sum of ((a - b) * scale)^2; a NULL scale is 1. */
static inline float nb_squared_distance(const float *a, const float *b, const float *scale,
                                        size_t n)
{
    vf sums = {0};
    size_t i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES) {
        vf d = vf_load(a + i) - vf_load(b + i);

        if (scale)
            d *= vf_load(scale + i);
        sums += d * d;
    }
    float sum = vf_total(sums);

    for (; i < n; i++) {
        const float d = (a[i] - b[i]) * (scale ? scale[i] : 1);

        sum += d * d;
    }
    return sum;
}

/* The first of the largest. */
static inline unsigned nb_argmax(const float *values, unsigned n)
{
    unsigned best = 0;

    for (unsigned i = 1; i < n; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}
