/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where samples, blocks and cells lie. */
#pragma once

#include "kernels/formulas/dialect.h"

#define NB_CELL 8

typedef struct NbRect {
    int x, y, width, height;
} NbRect;

/* 8-bit 4:2:0 pixels. Addresses are `base + at`, where only the sum need lie in memory: a device
 * holds just some of a picture's rows. */
typedef struct NbPlanes {
    const NB_GLOBAL nb_byte *base[3];
    nb_long at[3];
    nb_long strides[3];
    int chroma_step; /* 2 if Cb and Cr alternate in one plane, else 1. */
} NbPlanes;

/* A sample, and the band of it to measure. The bands of a sample combine into its sums: a row of
 * cells, and a whole block for `mode`, belongs to the band that has its first row. */
typedef struct NbBand {
    NbRect sample;
    int top, bottom; /* In rows of the picture. */
    int block_columns, block_rows;
} NbBand;

/* A row of samples, `step` wide but for the last. With a margin it has one more slot at each end,
 * for the tiles beside it, which are `before` and `after` wide and may be empty. */
typedef struct NbStrip {
    NbRect rect;
    int step, n_samples;
    int margin; /* As in NbMeasuring. */
    int before, after;
    int top, bottom;
} NbStrip;

/* `x` and `y` count samples of that plane. */
NB_INLINE const NB_GLOBAL nb_byte *nb_pixel(const NbPlanes *planes, int plane, int x, int y)
{
    const int step = plane == 0 ? 1 : planes->chroma_step;

    return planes->base[plane] +
           (planes->at[plane] + y * planes->strides[plane] + (nb_long)x * step);
}

NB_INLINE int nb_strip_slots(const NbStrip *strip)
{
    return strip->n_samples + 2 * strip->margin;
}

NB_INLINE NbRect nb_strip_slot(const NbStrip *strip, int slot)
{
    const int index = slot - strip->margin;
    NbRect rect = strip->rect;

    if (index < 0) {
        rect.x -= strip->before;
        rect.width = strip->before;
    } else if (index == strip->n_samples) {
        rect.x += rect.width;
        rect.width = strip->after;
    } else {
        rect.x += index * strip->step;
        rect.width = nb_min(strip->step, rect.width - index * strip->step);
    }
    return rect;
}

NB_INLINE NbBand nb_slot_band(const NbStrip *strip, int slot, int block_columns, int block_rows)
{
    const NbBand band = {nb_strip_slot(strip, slot), strip->top, strip->bottom, block_columns,
                         block_rows};

    return band;
}

NB_INLINE float nb_centre(int origin, int side)
{
    return (float)(2 * origin + side) * 0.5f;
}

NB_INLINE NbRect nb_block(const NbBand *band, int block)
{
    const NbRect sample = band->sample;
    const int column = block % band->block_columns, row = block / band->block_columns;
    const int left = column * sample.width / band->block_columns;
    const int top = row * sample.height / band->block_rows;
    const NbRect rect = {
        sample.x + left,
        sample.y + top,
        nb_max((column + 1) * sample.width / band->block_columns - left, 1),
        nb_max((row + 1) * sample.height / band->block_rows - top, 1),
    };

    return rect;
}

/* Every chroma sample that the pixels touch. */
NB_INLINE NbRect nb_chroma_rect(NbRect luma)
{
    const NbRect rect = {
        luma.x >> 1,
        luma.y >> 1,
        ((luma.x + luma.width + 1) >> 1) - (luma.x >> 1),
        ((luma.y + luma.height + 1) >> 1) - (luma.y >> 1),
    };

    return rect;
}

/* Where a side is no multiple of 8, its last cell moves inwards and overlaps the one before. */
NB_INLINE int nb_cell_offset(int cell, int side)
{
    return nb_max(nb_min(cell * NB_CELL, side - NB_CELL), 0);
}

/* How many of the block's rows of cells start above row `y` of the picture. */
NB_INLINE int nb_cell_rows_above(NbRect block, int y)
{
    return nb_ceil_div(nb_min(nb_max(y - block.y, 0), block.height), NB_CELL);
}

/* The rows of `rect` that lie from `top` to `bottom`; the height may be 0. */
NB_INLINE NbRect nb_rows_between(NbRect rect, int top, int bottom)
{
    const int end = nb_min(rect.y + rect.height, bottom);

    rect.y = nb_max(rect.y, top);
    rect.height = nb_max(end - rect.y, 0);
    return rect;
}
