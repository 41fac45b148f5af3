/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the passes `mode`, `mean` and `gradient` take from each pixel. */
#pragma once

#include "kernels/formulas/geometry.h"
#include "kernels/formulas/sums.h"

#define NB_MODE_KEYS 4096

/* The nearest of 16 levels: 0, 16 ... 240. Rounding keeps neutral chroma in the middle of one. */
NB_INLINE int nb_mode_level(int value)
{
    return nb_min(value + 8, 255) >> 4;
}

/* Keys order colours by Y, then Cb, then Cr; a tie goes to the smallest. */
NB_INLINE int nb_mode_key(const NbPlanes *planes, int x, int y)
{
    return nb_mode_level(*nb_pixel(planes, 0, x, y)) << 8 |
           nb_mode_level(*nb_pixel(planes, 1, x >> 1, y >> 1)) << 4 |
           nb_mode_level(*nb_pixel(planes, 2, x >> 1, y >> 1));
}

NB_INLINE int nb_mode_value(int key, int plane)
{
    return (key >> (8 - 4 * plane) & 15) << 4;
}

NB_INLINE bool nb_mode_is_in_band(const NbBand *band, NbRect block)
{
    return block.y >= band->top && block.y < band->bottom;
}

/* The samples of one plane that `mean` adds up. Bands start on even rows. */
NB_INLINE NbRect nb_mean_rect(const NbBand *band, NbRect block, int plane)
{
    if (plane == 0)
        return nb_rows_between(block, band->top, band->bottom);
    return nb_rows_between(nb_chroma_rect(block), band->top >> 1, (band->bottom + 1) >> 1);
}

#define NB_FULL_WEIGHT 16

/* A pixel's gradient is shared between the two nearest of the `n` blocks along a side, linearly
 * from centre to centre. This is block `index`'s part. */
NB_INLINE int nb_gradient_weight(int offset, int side, int index, int n)
{
    const int middle = NB_FULL_WEIGHT / 2;
    const int place = n == 1 ? 0 : ((2 * offset + 1) * n * middle + side / 2) / side - middle;
    const int inner = nb_min(nb_max(place, 0), (n - 1) * NB_FULL_WEIGHT);

    return nb_max(NB_FULL_WEIGHT - nb_abs(inner - index * NB_FULL_WEIGHT), 0);
}

NB_INLINE int nb_gradient_column_weight(const NbBand *band, int block, int x)
{
    return nb_gradient_weight(x - band->sample.x, band->sample.width, block % band->block_columns,
                              band->block_columns);
}

NB_INLINE int nb_gradient_row_weight(const NbBand *band, int block, int y)
{
    return nb_gradient_weight(y - band->sample.y, band->sample.height, block / band->block_columns,
                              band->block_rows);
}

/* Holds every pixel that has weight in the block and all eight neighbours in the sample. */
NB_INLINE NbRect nb_gradient_window(const NbBand *band, int block)
{
    const NbRect sample = band->sample;
    const int columns = band->block_columns, rows = band->block_rows;
    const int column = block % columns, row = block / columns;
    const int left = nb_max((2 * column - 1) * sample.width / (2 * columns), 1);
    const int top = nb_max((2 * row - 1) * sample.height / (2 * rows), 1);
    const int right = nb_min((2 * column + 3) * sample.width / (2 * columns) + 1, sample.width - 1);
    const int bottom = nb_min((2 * row + 3) * sample.height / (2 * rows) + 1, sample.height - 1);
    const NbRect window = {sample.x + left, sample.y + top, nb_max(right - left, 0), bottom - top};

    return nb_rows_between(window, band->top, band->bottom);
}

/* Splits Sobel's gradient into the straight and the diagonal direction that it lies between.
 * Directions run clockwise from the right; a diagonal's unit is the square root of 2. */
NB_INLINE void nb_gradient_add(const NbPlanes *planes, int x, int y, int weight, nb_long *sums)
{
    const NB_GLOBAL nb_byte *up = nb_pixel(planes, 0, x, y - 1);
    const NB_GLOBAL nb_byte *here = nb_pixel(planes, 0, x, y);
    const NB_GLOBAL nb_byte *down = nb_pixel(planes, 0, x, y + 1);
    const int dx = up[1] - up[-1] + 2 * (here[1] - here[-1]) + down[1] - down[-1];
    const int dy = down[-1] - up[-1] + 2 * (down[0] - up[0]) + down[1] - up[1];
    const int parts[NB_GRADIENT_SUMS] = {
        dx - nb_abs(dy),  nb_min(dx, dy),   dy - nb_abs(dx),  nb_min(-dx, dy),
        -dx - nb_abs(dy), nb_min(-dx, -dy), -dy - nb_abs(dx), nb_min(dx, -dy),
    };

    NB_UNROLLED
    for (int i = 0; i < NB_GRADIENT_SUMS; i++)
        sums[i] += (nb_long)(nb_max(parts[i], 0) * weight);
}
