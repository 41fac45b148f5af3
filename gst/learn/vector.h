/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of fitting, four lanes wide on every processor, so that all sum in one order. */
#pragma once

#include <glib.h>

#define NB_LANES 4

typedef float NbLanes __attribute__((vector_size(NB_LANES * sizeof(float)), aligned(4), may_alias));

/* Four floats from `p` on, to read or to assign. */
#define NB_LANES_AT(p) (*(NbLanes *)(p))

static inline float nb_lanes_sum(NbLanes v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

static inline float nb_dot(const float *a, const float *b, gsize n)
{
    NbLanes sums = {0};
    gsize i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES)
        sums += NB_LANES_AT(a + i) * NB_LANES_AT(b + i);
    float sum = nb_lanes_sum(sums);

    for (; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* y += factor * x */
static inline void nb_add_scaled(float *y, float factor, const float *x, gsize n)
{
    gsize i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES)
        NB_LANES_AT(y + i) += factor * NB_LANES_AT(x + i);
    for (; i < n; i++)
        y[i] += factor * x[i];
}

/* The sum of ((a - b) * scale)^2; a NULL scale is 1. */
static inline float nb_squared_distance(const float *a, const float *b, const float *scale, gsize n)
{
    NbLanes sums = {0};
    gsize i = 0;

    for (; i + NB_LANES <= n; i += NB_LANES) {
        NbLanes d = NB_LANES_AT(a + i) - NB_LANES_AT(b + i);

        if (scale)
            d *= NB_LANES_AT(scale + i);
        sums += d * d;
    }
    float sum = nb_lanes_sum(sums);

    for (; i < n; i++) {
        const float d = (a[i] - b[i]) * (scale ? scale[i] : 1);

        sum += d * d;
    }
    return sum;
}

/* The first of the largest. */
static inline guint nb_argmax(const float *values, guint n)
{
    guint best = 0;

    for (guint i = 1; i < n; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

/* A zeroed matrix. */
static inline float *nb_floats_new(gsize rows, gsize columns)
{
    return g_malloc0_n(MAX(rows, 1), MAX(columns, 1) * sizeof(float));
}
