/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of edges.h, written for the compiler to vectorise. No sum runs across lanes, so every
 * instruction set gives the same bits. */
#pragma once

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

/* Two bytes side by side, the first of them low. */
typedef uint16_t NbBytePair __attribute__((aligned(1), may_alias));

/* Grey levels of a cell, over its three components: what noise and compression change, and what
 * only a change in the scene does. */
#define NOISE_LEVELS 4.0F
#define CHANGE_LEVELS 12.0F

/* No mean is exactly this, so a colour that fades to grey never becomes a slow, subnormal number.
 */
#define MIDDLE 128.001F

/* The variance of Y, and of Cb or Cr, under which a fit takes no notice of colour. */
#define LUMA_RIDGE 40.0F
#define CHROMA_RIDGE 10.0F

#define FIT_BLOCK 64

NB_INLINE float limit(float value, float low, float high)
{
    const float raised = value > low ? value : low;

    return raised < high ? raised : high;
}

static void add_quads(const uint8_t *upper, const uint8_t *lower, const uint8_t *chroma,
                      uint16_t *const sums[3], int n)
{
    const NbBytePair *a = (const NbBytePair *)upper, *b = (const NbBytePair *)lower;
    const NbBytePair *pairs = (const NbBytePair *)chroma;
    uint16_t *y = sums[0], *cb = sums[1], *cr = sums[2];

    for (int i = 0; i < n; i++)
        y[i] += (a[i] & 0xff) + (a[i] >> 8) + (b[i] & 0xff) + (b[i] >> 8);
    for (int i = 0; i < n; i++) {
        const uint16_t pair = pairs[i];

        cb[i] += pair & 0xff;
        cr[i] += pair >> 8;
    }
}

static void add_pairs(const uint16_t *restrict from, uint16_t *restrict to, int n)
{
    for (ptrdiff_t i = 0; i < n; i++)
        to[i] = from[2 * i] + from[2 * i + 1];
}

NB_INLINE int chroma_step(int chroma)
{
    return nb_min(nb_max((chroma + 64) >> 3, 1), NB_BIN_STEPS - 2);
}

NB_INLINE void follow_cells(const uint16_t *y_sums, const uint16_t *cb_sums,
                            const uint16_t *cr_sums, float scale, float least_rate,
                            float *restrict y, float *restrict cb, float *restrict cr,
                            float *restrict rates, int n)
{
    for (int i = 0; i < n; i++) {
        const float dy = (float)y_sums[i] * (scale / 4) - MIDDLE - y[i];
        const float db = (float)cb_sums[i] * scale - MIDDLE - cb[i];
        const float dr = (float)cr_sums[i] * scale - MIDDLE - cr[i];
        const float change = fabsf(dy) + fabsf(db) + fabsf(dr) - NOISE_LEVELS;

        rates[i] = change * (1 / (CHANGE_LEVELS - NOISE_LEVELS));
    }
    for (int i = 0; i < n; i++)
        rates[i] = limit(rates[i], least_rate, 1);
    for (int i = 0; i < n; i++) {
        y[i] += rates[i] * ((float)y_sums[i] * (scale / 4) - MIDDLE - y[i]);
        cb[i] += rates[i] * ((float)cb_sums[i] * scale - MIDDLE - cb[i]);
        cr[i] += rates[i] * ((float)cr_sums[i] * scale - MIDDLE - cr[i]);
    }
}

static void follow(uint16_t *const sums[3], int n_quads, float least_rate, const NbCellRow *cells,
                   int n)
{
    float *y = cells->colours[0], *cb = cells->colours[1], *cr = cells->colours[2];
    uint16_t *bins = cells->bins;

    follow_cells(sums[0], sums[1], sums[2], 1 / (float)n_quads, least_rate, y, cb, cr, cells->rates,
                 n);
    for (int i = 0; i < n; i++) {
        const int luma_step = (int)(y[i] + 128) >> 4;

        bins[i] = (luma_step * NB_BIN_STEPS + chroma_step((int)cb[i])) * NB_BIN_STEPS +
                  chroma_step((int)cr[i]);
    }
}

static void blur(const float *restrict from, ptrdiff_t step, float *restrict to, int n)
{
    for (int i = 0; i < n; i++)
        to[i] = (from[i - step] + from[i + step]) * 0.25F + from[i] * 0.5F;
}

static void weigh_cells(const float *above, const float *below, float down,
                        const float *likelihoods, const uint16_t *bins, float *restrict weights,
                        float *restrict totals, int n)
{
    for (int i = 0; i < n; i++) {
        weights[i] = (above[i] + down * (below[i] - above[i])) * likelihoods[bins[i]];
        totals[i] += weights[i];
    }
}

static void move_shares(const float *weights, const float *totals, const float *rates,
                        float *restrict shares, int n)
{
    for (int i = 0; i < n; i++)
        shares[i] = (1 - rates[i]) * shares[i] + rates[i] * (weights[i] / totals[i]);
}

/* What a fit sums: the four inputs, and their products. */
enum {
    S_Y,
    S_B,
    S_R,
    S_V,
    S_YY,
    S_YB,
    S_YR,
    S_YV,
    S_BB,
    S_BR,
    S_BV,
    S_RR,
    S_RV,
    N_FIT_SUMS
};

/* Sums columns of three cells, from `first`, into sums[][at] and on. */
NB_INLINE void sum_columns(const float *rows[4][3], int first, int n,
                           float (*restrict sums)[FIT_BLOCK + 2], int at)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        int product = S_YY;
        float x[4][3];

        NB_UNROLLED
        for (int a = 0; a < 4; a++) {
            NB_UNROLLED
            for (int row = 0; row < 3; row++)
                x[a][row] = rows[a][row][first + i];
            sums[a][at + i] = x[a][0] + x[a][1] + x[a][2];
        }
        NB_UNROLLED
        for (int a = 0; a < 3; a++) {
            NB_UNROLLED
            for (int b = a; b < 4; b++)
                sums[product++][at + i] = x[a][0] * x[b][0] + x[a][1] * x[b][1] + x[a][2] * x[b][2];
        }
    }
}

/* Ridge regression, by Cramer's rule. Slopes past the limit are scaled down together. */
NB_INLINE void solve(float (*restrict sums)[FIT_BLOCK + 2], float gain,
                     int16_t (*restrict terms)[FIT_BLOCK], int n)
{
    for (int i = 0; i < n; i++) {
        float m[N_FIT_SUMS];

        NB_UNROLLED
        for (int k = 0; k < N_FIT_SUMS; k++)
            m[k] = (sums[k][i] + sums[k][i + 1] + sums[k][i + 2]) * (1.0F / 9);
        const float yy = m[S_YY] - m[S_Y] * m[S_Y] + LUMA_RIDGE;
        const float bb = m[S_BB] - m[S_B] * m[S_B] + CHROMA_RIDGE;
        const float rr = m[S_RR] - m[S_R] * m[S_R] + CHROMA_RIDGE;
        const float yb = m[S_YB] - m[S_Y] * m[S_B], yr = m[S_YR] - m[S_Y] * m[S_R];
        const float br = m[S_BR] - m[S_B] * m[S_R], yv = m[S_YV] - m[S_Y] * m[S_V];
        const float bv = m[S_BV] - m[S_B] * m[S_V], rv = m[S_RV] - m[S_R] * m[S_V];
        const float c00 = bb * rr - br * br, c01 = yr * br - yb * rr, c02 = yb * br - yr * bb;
        const float c11 = yy * rr - yr * yr, c12 = yb * yr - yy * br, c22 = yy * bb - yb * yb;
        const float y = c00 * yv + c01 * bv + c02 * rv, b = c01 * yv + c11 * bv + c12 * rv;
        const float r = c02 * yv + c12 * bv + c22 * rv;
        const float divisor = (yy * c00 + yb * c01 + yr * c02) * (1 / (255 * gain));
        const float least = (fabsf(y) + fabsf(b) + fabsf(r)) * (512.0F / NB_FIT_LIMIT);
        const float scale = 1 / (divisor > least ? divisor : least);

        terms[0][i] = (int16_t)(y * scale * 512);
        terms[1][i] = (int16_t)(b * scale * 512);
        terms[2][i] = (int16_t)(r * scale * 512);
        terms[3][i] = (int16_t)((m[S_V] - 0.5F) * (255 * gain) + 128 -
                                (y * m[S_Y] + b * m[S_B] + r * m[S_R]) * scale);
    }
}

static void fit(const float *rows[4][3], float gain, int16_t *const terms[NB_FIT_TERMS], int n)
{
    float sums[N_FIT_SUMS][FIT_BLOCK + 2];
    int16_t block[NB_FIT_TERMS][FIT_BLOCK];

    for (int first = 0; first < n; first += FIT_BLOCK) {
        const int count = nb_min(n - first, FIT_BLOCK);

        sum_columns(rows, nb_max(first - 1, 0), 1, sums, 0);
        sum_columns(rows, first, count, sums, 1);
        sum_columns(rows, nb_min(first + count, n - 1), 1, sums, count + 1);
        solve(sums, gain, block, count);
        for (int k = 0; k < NB_FIT_TERMS; k++)
            memcpy(terms[k] + first, block[k], count * sizeof(int16_t));
    }
}

NB_INLINE int16_t halfway(int16_t a, int16_t b)
{
    return (int16_t)((int16_t)(a + b) >> 1);
}

NB_INLINE int16_t smooth_three(int16_t before, int16_t middle, int16_t after)
{
    return halfway(halfway(before, after), middle);
}

static void smooth(const int16_t *above, const int16_t *row, const int16_t *below,
                   int16_t *restrict to, int n)
{
    for (int i = 0; i < n; i++)
        to[i] = smooth_three(smooth_three(above[i - 1], row[i - 1], below[i - 1]),
                             smooth_three(above[i], row[i], below[i]),
                             smooth_three(above[i + 1], row[i + 1], below[i + 1]));
}

static void stretch(const int16_t *from, int16_t *restrict to, int n)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        to[2 * i] = smooth_three(from[i - 1], from[i], from[i]);
        to[2 * i + 1] = smooth_three(from[i + 1], from[i], from[i]);
    }
}

NB_INLINE int16_t high_product(int16_t a, int16_t b)
{
    return (int16_t)(a * b >> 16);
}

/* slope * (byte - 128) / 512 */
NB_INLINE int16_t times_byte(int16_t slope, uint16_t byte)
{
    return high_product(slope, (int16_t)((byte << 7) - (128 << 7)));
}

NB_INLINE uint16_t to_byte(int16_t value)
{
    const int16_t raised = (int16_t)(value > 0 ? value : 0);

    return raised < 255 ? raised : 255;
}

NB_INLINE uint16_t apply_to_pair(int16_t slope, int16_t offset, uint16_t lumas)
{
    return to_byte((int16_t)(offset + times_byte(slope, lumas & 0xff))) |
           to_byte((int16_t)(offset + times_byte(slope, lumas >> 8))) << 8;
}

static void apply(const int16_t *above, const int16_t *below, ptrdiff_t stride, int16_t down,
                  const uint8_t *upper, const uint8_t *lower, const uint8_t *chroma,
                  uint8_t *restrict upper_bytes, uint8_t *restrict lower_bytes, int n)
{
    for (int i = 0; i < n; i++) {
        const uint16_t pair = ((const NbBytePair *)chroma)[i];
        int16_t terms[NB_FIT_TERMS];

        NB_UNROLLED
        for (int k = 0; k < NB_FIT_TERMS; k++) {
            const int16_t from = above[k * stride + i], to = below[k * stride + i];

            terms[k] = (int16_t)(from + 2 * high_product((int16_t)(to - from), down));
        }
        const int16_t offset = (int16_t)(terms[3] + times_byte(terms[1], pair & 0xff) +
                                         times_byte(terms[2], pair >> 8));

        ((NbBytePair *)upper_bytes)[i] =
            apply_to_pair(terms[0], offset, ((const NbBytePair *)upper)[i]);
        ((NbBytePair *)lower_bytes)[i] =
            apply_to_pair(terms[0], offset, ((const NbBytePair *)lower)[i]);
    }
}

static void keep_best(const uint8_t *scores, uint8_t *restrict best, uint8_t value,
                      uint8_t *restrict values, int n)
{
    for (int i = 0; i < n; i++) {
        const uint8_t score = scores[i], old = best[i], kept = values[i];

        values[i] = score > old ? value : kept;
        best[i] = score > old ? score : old;
    }
}

static void init_edges(NbKernels *kernels)
{
    kernels->edges = (NbEdgeKernels){add_quads, add_pairs, follow,  blur,  weigh_cells, move_shares,
                                     fit,       smooth,    stretch, apply, keep_best};
}
