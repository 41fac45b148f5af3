/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sums of one cell, pixel by pixel: the definition that the vector kernels are tested against.
 */
#pragma once

#include "kernels/formulas/geometry.h"
#include "kernels/formulas/sums.h"

typedef struct NbCell {
    int luma[64];
    int small[3][16]; /* Level 1. */
    int tiny[3][4];   /* Level 2. */
} NbCell;

/* A side under 8 pixels is filled out by reflection, which keeps its texture. */
NB_INLINE int nb_reflect(int index, int side)
{
    const int period = nb_max(2 * side - 2, 1);

    if (index < side)
        return index;
    index %= period;
    return index < side ? index : period - index;
}

NB_INLINE void nb_cell_load_plane(const NbPlanes *planes, int plane, NbRect from, int side, int *to)
{
    const int step = plane == 0 ? 1 : planes->chroma_step;
    int columns[NB_CELL];

    NB_UNROLLED
    for (int x = 0; x < side; x++)
        columns[x] = nb_reflect(x, from.width) * step;
    NB_UNROLLED
    for (int y = 0; y < side; y++) {
        const NB_GLOBAL nb_byte *row =
            nb_pixel(planes, plane, from.x, from.y + nb_reflect(y, from.height));

        NB_UNROLLED
        for (int x = 0; x < side; x++)
            to[y * side + x] = row[columns[x]];
    }
}

NB_INLINE void nb_cell_load_planes(const NbPlanes *planes, NbRect luma, NbRect chroma, NbCell *cell)
{
    nb_cell_load_plane(planes, 0, luma, NB_CELL, cell->luma);
    nb_cell_load_plane(planes, 1, chroma, NB_CELL / 2, cell->small[1]);
    nb_cell_load_plane(planes, 2, chroma, NB_CELL / 2, cell->small[2]);
}

/* Fills in `luma`, and the chroma of `small`. */
NB_INLINE void nb_cell_load(const NbPlanes *planes, NbRect block, int column, int row, NbCell *cell)
{
    const NbRect rect = {
        block.x + nb_cell_offset(column, block.width),
        block.y + nb_cell_offset(row, block.height),
        nb_min(block.width, NB_CELL),
        nb_min(block.height, NB_CELL),
    };

    /* The same twice, so that the usual case is compiled with nothing to reflect. */
    if (rect.width == NB_CELL && rect.height == NB_CELL) {
        const NbRect luma = {rect.x, rect.y, NB_CELL, NB_CELL};
        const NbRect chroma = {rect.x >> 1, rect.y >> 1, NB_CELL / 2, NB_CELL / 2};

        nb_cell_load_planes(planes, luma, chroma, cell);
    } else {
        nb_cell_load_planes(planes, rect, nb_chroma_rect(rect), cell);
    }
}

NB_INLINE void nb_halve(const int *from, int side, int *to)
{
    NB_UNROLLED
    for (int i = 0; i < side * side / 4; i++) {
        const int at = i / (side / 2) * 2 * side + i % (side / 2) * 2;

        to[i] = nb_average(nb_average(from[at], from[at + side]),
                           nb_average(from[at + 1], from[at + side + 1]));
    }
}

/* Rows pair up as (0,1), (2,3) ..., so that all four directions have as many differences. */
NB_INLINE void nb_steps(const int *pixels, int side, int *steps)
{
    steps[0] = steps[1] = steps[2] = steps[3] = 0;
    NB_UNROLLED
    for (int i = 0; i < side / 2 * (side - 1); i++) {
        const int at = i / (side - 1) * 2 * side + i % (side - 1);

        steps[0] += nb_abs(pixels[at] - pixels[at + 1]);
        steps[1] += nb_abs(pixels[at + 1] - pixels[at + side + 1]);
        steps[2] += nb_abs(pixels[at] - pixels[at + side + 1]);
        steps[3] += nb_abs(pixels[at + 1] - pixels[at + side]);
    }
}

NB_INLINE int nb_dominance(const int *steps)
{
    return nb_abs(steps[0] - steps[1]) + nb_abs(steps[2] - steps[3]);
}

NB_INLINE void nb_add_products(int y, int cb, int cr, int *products)
{
    products[0] += y * y;
    products[1] += cb * cb;
    products[2] += cr * cr;
    products[3] += y * cb;
    products[4] += y * cr;
    products[5] += cb * cr;
}

/* `sums` starts as zeros. */
NB_INLINE void nb_cell_texture(NbCell *cell, int *sums)
{
    nb_halve(cell->luma, 8, cell->small[0]);
    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        int *tiny = cell->tiny[plane];

        nb_halve(cell->small[plane], 4, tiny);
        sums[NB_LEVELS + plane] = tiny[0] + tiny[1] + tiny[2] + tiny[3];
    }
    NB_UNROLLED
    for (int i = 0; i < 4; i++)
        nb_add_products(cell->tiny[0][i], cell->tiny[1][i], cell->tiny[2][i], sums + NB_PRODUCTS);

    sums[NB_CELLS] = 1;
    nb_steps(cell->luma, 8, sums + NB_STEPS_0);
    nb_steps(cell->small[0], 4, sums + NB_STEPS_1);
    sums[NB_STEPS_2] =
        nb_abs(cell->tiny[0][0] - cell->tiny[0][3]) + nb_abs(cell->tiny[0][1] - cell->tiny[0][2]);
    sums[NB_DOMINANCE] = nb_dominance(sums + NB_STEPS_0);
    NB_UNROLLED
    for (int plane = 1; plane < 3; plane++) {
        int steps[4];

        nb_steps(cell->small[plane], 4, steps);
        sums[NB_CHROMA_STEPS + plane - 1] = steps[0] + steps[1];
    }
}

NB_INLINE void nb_cell_extremes(const int *pixels, int n, int plane, int *sums)
{
    int high = 0, low = 255;

    NB_UNROLLED
    for (int i = 0; i < n; i++) {
        high = nb_max(high, pixels[i]);
        low = nb_min(low, pixels[i]);
    }
    sums[NB_EXTREMES + 2 * plane] = sums[NB_MOST_EXTREME + 2 * plane] = high;
    sums[NB_EXTREMES + 2 * plane + 1] = sums[NB_MOST_EXTREME + 2 * plane + 1] = 255 - low;
}

/* On the inner six pixels of rows 2 and 5. */
NB_INLINE void nb_cell_peaks(const int *luma, int *peaks)
{
    NB_UNROLLED
    for (int i = 0; i < 12; i++) {
        const int *at = luma + (i < 6 ? 2 * 8 : 5 * 8) + 1 + i % 6;

        peaks[0] += nb_max(at[0] - nb_max(nb_max(at[-1], at[1]), nb_max(at[-8], at[8])), 0);
        peaks[1] += nb_max(nb_min(nb_min(at[-1], at[1]), nb_min(at[-8], at[8])) - at[0], 0);
    }
}

NB_INLINE int nb_cell_log(int value)
{
    return (nb_float_bits((float)value) >> NB_LOG_SHIFT) - NB_LOG_OF_ONE;
}

/* Each logarithm has a floor of about a quarter of a grey level a difference. */
NB_INLINE void nb_cell_logs(int level, const int *steps, int n_steps, int *sums)
{
    const int energy = nb_cell_log(steps[0] + steps[1] + steps[2] + steps[3] + n_steps);

    sums[NB_LOG_ENERGY + level] = sums[NB_MOST_ENERGY + 2 * level] = energy;
    sums[NB_MOST_ENERGY + 2 * level + 1] = NB_LOG_TOP - energy;
    sums[NB_LOG_ENERGY_SQUARED + level] = energy * energy;
    sums[NB_LOG_ENERGY_LIGHT + level] = energy * sums[NB_LIGHT];
    sums[NB_LOG_DOMINANCE + level] = nb_cell_log(nb_dominance(steps) + nb_ceil_div(n_steps, 4));
}

/* Follows nb_cell_texture(). */
NB_INLINE void nb_cell_detail(const NbCell *cell, int *sums)
{
    nb_cell_extremes(cell->luma, 64, 0, sums);
    nb_cell_extremes(cell->small[1], 16, 1, sums);
    nb_cell_extremes(cell->small[2], 16, 2, sums);
    nb_cell_peaks(cell->luma, sums + NB_PEAKS);
    NB_UNROLLED
    for (int i = 0; i < 8; i++) {
        const int from = i / 4 * 8 + i % 4, to = (from + 4) ^ 1;

        nb_add_products(cell->small[0][from] - cell->small[0][to],
                        cell->small[1][from] - cell->small[1][to],
                        cell->small[2][from] - cell->small[2][to], sums + NB_SLOPES);
    }
    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        const int p = cell->tiny[plane][0] - cell->tiny[plane][3];
        const int q = cell->tiny[plane][1] - cell->tiny[plane][2];

        sums[NB_TENSORS + 3 * plane] = p * p;
        sums[NB_TENSORS + 3 * plane + 1] = p * p + q * q;
        sums[NB_TENSORS + 3 * plane + 2] = p * q;
    }
    sums[NB_LIGHT] = sums[NB_LEVELS] >> 2;
    sums[NB_LIGHT + 1] = sums[NB_LIGHT] * sums[NB_LIGHT];
    nb_cell_logs(0, sums + NB_STEPS_0, NB_STEPS_AT_0, sums);
    nb_cell_logs(1, sums + NB_STEPS_1, NB_STEPS_AT_1, sums);
    sums[NB_LOG_ENERGY + 2] = nb_cell_log(sums[NB_STEPS_2] + 1);
    sums[NB_LOG_DOMINANCE_SQUARED] = sums[NB_LOG_DOMINANCE] * sums[NB_LOG_DOMINANCE];
    sums[NB_LOG_DOMINANCE_ENERGY] = sums[NB_LOG_DOMINANCE] * sums[NB_LOG_ENERGY];
}

/* Adds one cell of a block to `totals`; `n_sums` is NB_TEXTURE_SUMS or NB_DETAIL_SUMS. */
NB_INLINE void nb_cell_add(const NbPlanes *planes, NbRect block, int column, int row, int n_sums,
                           int *totals)
{
    int sums[NB_DETAIL_SUMS] = {0};
    NbCell cell;

    nb_cell_load(planes, block, column, row, &cell);
    nb_cell_texture(&cell, sums);
    if (n_sums == NB_DETAIL_SUMS)
        nb_cell_detail(&cell, sums);
    NB_UNROLLED
    for (int i = 0; i < n_sums; i++)
        totals[i] = (int)nb_combine(i, n_sums, totals[i], sums[i]);
}
