/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How any pixel format becomes 8-bit 4:2:0. */
#pragma once

#include "kernels/formulas/dialect.h"

enum {
    NB_YUV,
    NB_RGB,
    NB_GREY,
};

/* Where a format keeps its components, which are Y, Cb, Cr or R, G, B. */
typedef struct NbPacking {
    int kind;
    int planes[3];
    int offsets[3];
    int steps[3];         /* Bytes from one sample to the next. */
    int x_shift, y_shift; /* Of the second and third component. */
    int spare_bits;       /* If not 0, samples are little-endian words with this many bits more. */
} NbPacking;

NB_INLINE int nb_unpack_sample(const NB_GLOBAL nb_byte *sample, int spare_bits)
{
    return spare_bits ? nb_min((sample[0] | sample[1] << 8) >> spare_bits, 255) : sample[0];
}

/* Full-range BT.601, in 256ths. */
NB_INLINE int nb_rgb_to_y(int r, int g, int b)
{
    return (77 * r + 150 * g + 29 * b + 128) >> 8;
}

NB_INLINE int nb_rgb_to_cb(int r, int g, int b)
{
    return (128 * b - 43 * r - 85 * g + 32895) >> 8;
}

NB_INLINE int nb_rgb_to_cr(int r, int g, int b)
{
    return (128 * r - 107 * g - 21 * b + 32895) >> 8;
}

/* Unpacks the pixels in columns `left` and `right` of two rows: four Y row by row, then Cb and Cr.
 * rows[3 * row + component] is where a row starts. At an odd edge the last column or row repeats.
 */
NB_INLINE void nb_unpack_quad(const NbPacking *packing, const NB_GLOBAL nb_byte *const *rows,
                              int left, int right, int *quad)
{
    const int n_components = packing->kind == NB_GREY ? 1 : 3;
    int values[3][4], means[3] = {0, 128, 128};

    for (int c = 0; c < n_components; c++) {
        NB_UNROLLED
        for (int i = 0; i < 4; i++) {
            const nb_long x = (i & 1 ? right : left) >> (c ? packing->x_shift : 0);

            values[c][i] =
                nb_unpack_sample(rows[i / 2 * 3 + c] + x * packing->steps[c], packing->spare_bits);
        }
        means[c] = nb_average(nb_average(values[c][0], values[c][2]),
                              nb_average(values[c][1], values[c][3]));
    }
    NB_UNROLLED
    for (int i = 0; i < 4; i++)
        quad[i] = packing->kind == NB_RGB ? nb_rgb_to_y(values[0][i], values[1][i], values[2][i])
                                          : values[0][i];
    quad[4] = packing->kind == NB_RGB ? nb_rgb_to_cb(means[0], means[1], means[2]) : means[1];
    quad[5] = packing->kind == NB_RGB ? nb_rgb_to_cr(means[0], means[1], means[2]) : means[2];
}

/* What turns a picture's values into full-range BT.601, which all features are stated in. */
typedef struct NbCorrection {
    float zero[3];      /* Black, and neutral chroma. */
    float gains[3];     /* For differences within one plane. */
    float matrix[3][3]; /* For means and covariances; it includes the gains. */
} NbCorrection;
