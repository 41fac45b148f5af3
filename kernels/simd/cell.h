/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* formulas/cell.h for a vector of cells side by side, one to each lane of eight bytes.
 *
 * No difference leaves its cell, so nothing crosses lanes and no edge needs a mask. A cell's sum is
 * the total of its lane's two 32-bit halves. */
#pragma once

#include "kernels/kernels.h"

/* Level 1 of a plane. Each word is a column: rows 0 and 2 in `upper`, 1 and 3 in `lower`. */
typedef struct Small {
    vq upper, lower;
} Small;

typedef struct Cells {
    vq luma[8];
    Small small[3];
    vq tiny[3]; /* Level 2, as four words row by row. */
    vi steps[2][4], dominance, coarse_steps;
} Cells;

/* Two halves for each column of cells. The padding keeps rows from lying 4 KiB apart, where loads
 * would wait for unrelated stores. */
typedef int32_t Columns[2 * NB_RUN_CELLS + NB_MAX_LANES];

/* There are more sums than registers, so each goes to memory as soon as it is known. */
typedef struct Totals {
    Columns *columns;
    ptrdiff_t at;
    bool fresh; /* The first row of cells sets them. */
} Totals;

NB_INLINE void add(Totals totals, int sum, vi value)
{
    int32_t *total = &totals.columns[sum][totals.at];

    if (!totals.fresh)
        value =
            sum < NB_FIRST_MAXIMUM ? value + (vi)v_load(total) : vi_max(value, (vi)v_load(total));
    v_store(total, (vq)value);
}

NB_INLINE void add_all(Totals totals, int first_sum, const vi *values, int n)
{
    NB_UNROLLED
    for (int i = 0; i < n; i++)
        add(totals, first_sum + i, values[i]);
}

/* `bits` is the distance from one column to the next. */
NB_INLINE void add_steps(vq upper, vq lower, int bits, vi *steps)
{
    const uint64_t inner = UINT64_MAX << bits;
    const vq upper_left = upper << bits, upper_right = upper & inner;
    const vq lower_left = lower << bits, lower_right = lower & inner;

    steps[0] += v_sad(upper_left, upper_right);
    steps[1] += v_sad(upper_right, lower_right);
    steps[2] += v_sad(upper_left, lower_right);
    steps[3] += v_sad(upper_right, lower_left);
}

NB_INLINE vi dominance(const vi *steps)
{
    return vi_abs(steps[0] - steps[1]) + vi_abs(steps[2] - steps[3]);
}

/* Halves rows 0 and 1 into the low bytes, and rows 4 and 5 into the high bytes. */
NB_INLINE vq halve_luma(const vq *rows)
{
    const vq low = v_average(rows[0], rows[1]), high = v_average(rows[4], rows[5]);

    return v_merge(v_average(low, low >> 8), v_average(high, high << 8));
}

NB_INLINE vq halve_small(Small small)
{
    const vq rows = v_average(small.upper, small.lower);

    return v_shuffle(v_average(rows, rows >> 16),
                     NB_PATTERN(0, NB_ZERO, 4, NB_ZERO, 1, NB_ZERO, 5, NB_ZERO));
}

/* The first two words become their diagonal opposites; the last two stay. */
NB_INLINE vq opposite(vq tiny)
{
    return v_shuffle(tiny, NB_PATTERN(6, 7, 4, 5, 4, 5, 6, 7));
}

NB_INLINE void add_products(const vq *words, vi *products)
{
    products[0] += v_dot(words[0], words[0]);
    products[1] += v_dot(words[1], words[1]);
    products[2] += v_dot(words[2], words[2]);
    products[3] += v_dot(words[0], words[1]);
    products[4] += v_dot(words[0], words[2]);
    products[5] += v_dot(words[1], words[2]);
}

/* Needs `luma`. */
NB_INLINE void add_luma_texture(Cells *cells, Totals totals)
{
    NB_UNROLLED
    for (int i = 0; i < 4; i++)
        cells->steps[0][i] = cells->steps[1][i] = (vi){0};
    NB_UNROLLED
    for (int row = 0; row < 8; row += 2)
        add_steps(cells->luma[row], cells->luma[row + 1], 8, cells->steps[0]);
    add_all(totals, NB_STEPS_0, cells->steps[0], 4);
    cells->dominance = dominance(cells->steps[0]);
    add(totals, NB_DOMINANCE, cells->dominance);

    cells->small[0] = (Small){halve_luma(cells->luma), halve_luma(cells->luma + 2)};
    add_steps(cells->small[0].upper, cells->small[0].lower, 16, cells->steps[1]);
    add_all(totals, NB_STEPS_1, cells->steps[1], 4);
    cells->tiny[0] = halve_small(cells->small[0]);
    cells->coarse_steps = v_sad(cells->tiny[0], opposite(cells->tiny[0]));
    add(totals, NB_STEPS_2, cells->coarse_steps);
}

/* Follows add_luma_texture(), and needs the chroma of `small`. */
NB_INLINE void add_colour_texture(Cells *cells, Totals totals)
{
    vi products[6] = {{0}};

    NB_UNROLLED
    for (int plane = 1; plane < 3; plane++) {
        vi steps[4] = {{0}};

        add_steps(cells->small[plane].upper, cells->small[plane].lower, 16, steps);
        add(totals, NB_CHROMA_STEPS + plane - 1, steps[0] + steps[1]);
        cells->tiny[plane] = halve_small(cells->small[plane]);
    }
    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++)
        add(totals, NB_LEVELS + plane, v_sad(cells->tiny[plane], (vq){0}));
    add_products(cells->tiny, products);
    add_all(totals, NB_PRODUCTS, products, 6);
}

NB_INLINE void add_extremes(vq high, vq low, int plane, Totals totals)
{
    /* The highest gathers in the first byte, and 255 less the lowest in the second. */
    vq both = v_merge(v_max(high, high >> 8), ~v_min(low, low << 8));
    vi extremes[2];

    both = v_max(both, both >> 32);
    both = v_max(both, both >> 16);
    extremes[0] = (vi)(both & 0xff);
    extremes[1] = (vi)(both >> 8 & 0xff);
    add_all(totals, NB_EXTREMES + 2 * plane, extremes, 2);
    add_all(totals, NB_MOST_EXTREME + 2 * plane, extremes, 2);
}

NB_INLINE void add_peaks(const vq *row, vi *peaks)
{
    const vq left = *row << 8, right = *row >> 8;
    const vq high = v_max(v_max(left, right), v_max(row[-1], row[1]));
    const vq low = v_min(v_min(left, right), v_min(row[-1], row[1]));

    peaks[0] += v_sad(v_excess(*row, high) & 0x00ffffffffffff00U, (vq){0});
    /* The zeros that the shifts bring in keep the outer pixels from being pits. */
    peaks[1] += v_sad(v_excess(low, *row), (vq){0});
}

NB_INLINE vq subtract_words(vq a, vq b)
{
    return (vq)((vw)a - (vw)b);
}

NB_INLINE void add_slopes(const Cells *cells, Totals totals)
{
    vi products[6] = {{0}};
    vq top[3], bottom[3];

    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        const Small small = cells->small[plane];
        const vq slopes = subtract_words(cells->tiny[plane], opposite(cells->tiny[plane]));

        top[plane] = subtract_words(
            (vq)((vuw)small.upper & 0xff),
            v_shuffle(small.lower, NB_PATTERN(2, NB_ZERO, 0, NB_ZERO, 6, NB_ZERO, 4, NB_ZERO)));
        bottom[plane] = subtract_words(
            (vq)((vuw)small.upper >> 8),
            v_shuffle(small.lower, NB_PATTERN(3, NB_ZERO, 1, NB_ZERO, 7, NB_ZERO, 5, NB_ZERO)));
        add(totals, NB_TENSORS + 3 * plane, v_dot(slopes, slopes & 0xffff));
        add(totals, NB_TENSORS + 3 * plane + 1, v_dot(slopes, slopes));
        add(totals, NB_TENSORS + 3 * plane + 2, v_dot(slopes, slopes >> 16));
    }
    add_products(top, products);
    add_products(bottom, products);
    add_all(totals, NB_SLOPES, products, 6);
}

/* `value` in the lower half of each lane, and 0 in the upper. */
NB_INLINE vi lower_halves(int value)
{
    return (vi)((vq){0} + (uint64_t)value);
}

NB_INLINE vi cell_log(vi value, int floor)
{
    const vu bits = vf_bits(vf_from_int((vu)(value + lower_halves(floor))));

    return (vi)(bits >> NB_LOG_SHIFT) - lower_halves(NB_LOG_OF_ONE);
}

NB_INLINE void add_logs(const Cells *cells, int level, vi light, Totals totals)
{
    const int n_steps = level == 0 ? NB_STEPS_AT_0 : NB_STEPS_AT_1;
    const vi *steps = cells->steps[level];
    const vi energy = cell_log((steps[0] + steps[1]) + (steps[2] + steps[3]), n_steps);
    const vi direction =
        cell_log(level == 0 ? cells->dominance : dominance(steps), nb_ceil_div(n_steps, 4));

    add(totals, NB_LOG_ENERGY + level, energy);
    add(totals, NB_LOG_DOMINANCE + level, direction);
    add(totals, NB_LOG_ENERGY_SQUARED + level, v_dot((vq)energy, (vq)energy));
    add(totals, NB_LOG_ENERGY_LIGHT + level, v_dot((vq)energy, (vq)light));
    add(totals, NB_MOST_ENERGY + 2 * level, energy);
    add(totals, NB_MOST_ENERGY + 2 * level + 1, lower_halves(NB_LOG_TOP) - energy);
    if (level == 0) {
        add(totals, NB_LOG_DOMINANCE_SQUARED, v_dot((vq)direction, (vq)direction));
        add(totals, NB_LOG_DOMINANCE_ENERGY, v_dot((vq)direction, (vq)energy));
    }
}

/* Follows add_luma_texture(). */
NB_INLINE void add_luma_detail(const Cells *cells, Totals totals)
{
    const vi light = v_sad(cells->tiny[0], (vq){0}) >> 2;
    vq high = cells->luma[0], low = high;
    vi peaks[2] = {{0}};

    add(totals, NB_LIGHT, light);
    add(totals, NB_LIGHT + 1, v_dot((vq)light, (vq)light));
    add_logs(cells, 0, light, totals);
    add_logs(cells, 1, light, totals);
    add(totals, NB_LOG_ENERGY + 2, cell_log(cells->coarse_steps, 1));
    NB_UNROLLED
    for (int row = 1; row < 8; row++) {
        high = v_max(high, cells->luma[row]);
        low = v_min(low, cells->luma[row]);
    }
    add_extremes(high, low, 0, totals);
    add_peaks(cells->luma + 2, peaks);
    add_peaks(cells->luma + 5, peaks);
    add_all(totals, NB_PEAKS, peaks, 2);
}

/* Follows add_colour_texture(). */
NB_INLINE void add_colour_detail(const Cells *cells, Totals totals)
{
    NB_UNROLLED
    for (int plane = 1; plane < 3; plane++) {
        const Small small = cells->small[plane];

        add_extremes(v_max(small.upper, small.lower), v_min(small.upper, small.lower), plane,
                     totals);
    }
    add_slopes(cells, totals);
}
