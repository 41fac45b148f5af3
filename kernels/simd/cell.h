/* formulas/cell.h for a vector of cells side by side, one to each lane of eight bytes.
 *
 * No difference leaves its cell, so nothing crosses lanes and no edge needs a mask. A cell's sum is
 * the total of its lane's two 32-bit halves. */
#pragma once

#include "kernels/formulas/sums.h"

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
NB_INLINE void add_luma_texture(Cells *cells, vi *sums)
{
    NB_UNROLLED
    for (int i = 0; i < 4; i++)
        cells->steps[0][i] = cells->steps[1][i] = (vi){0};
    NB_UNROLLED
    for (int row = 0; row < 8; row += 2)
        add_steps(cells->luma[row], cells->luma[row + 1], 8, cells->steps[0]);
    cells->dominance = dominance(cells->steps[0]);
    sums[NB_DOMINANCE] += cells->dominance;

    cells->small[0] = (Small){halve_luma(cells->luma), halve_luma(cells->luma + 2)};
    add_steps(cells->small[0].upper, cells->small[0].lower, 16, cells->steps[1]);
    NB_UNROLLED
    for (int i = 0; i < 4; i++) {
        sums[NB_STEPS_0 + i] += cells->steps[0][i];
        sums[NB_STEPS_1 + i] += cells->steps[1][i];
    }
    cells->tiny[0] = halve_small(cells->small[0]);
    cells->coarse_steps = v_sad(cells->tiny[0], opposite(cells->tiny[0]));
    sums[NB_STEPS_2] += cells->coarse_steps;
}

/* Follows add_luma_texture(), and needs the chroma of `small`. */
NB_INLINE void add_colour_texture(Cells *cells, vi *sums)
{
    NB_UNROLLED
    for (int plane = 1; plane < 3; plane++) {
        vi steps[4] = {{0}};

        add_steps(cells->small[plane].upper, cells->small[plane].lower, 16, steps);
        sums[NB_CHROMA_STEPS + plane - 1] += steps[0] + steps[1];
        cells->tiny[plane] = halve_small(cells->small[plane]);
    }
    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++)
        sums[NB_LEVELS + plane] += v_sad(cells->tiny[plane], (vq){0});
    add_products(cells->tiny, sums + NB_PRODUCTS);
}

NB_INLINE void add_extremes(vq high, vq low, int plane, vi *sums)
{
    /* The highest gathers in the first byte, and 255 less the lowest in the second. */
    vq both = v_merge(v_max(high, high >> 8), ~v_min(low, low << 8));
    vi extremes[2];

    both = v_max(both, both >> 32);
    both = v_max(both, both >> 16);
    extremes[0] = (vi)(both & 0xff);
    extremes[1] = (vi)(both >> 8 & 0xff);
    NB_UNROLLED
    for (int i = 0; i < 2; i++) {
        vi *most = sums + NB_MOST_EXTREME + (2 * plane + i);

        sums[NB_EXTREMES + 2 * plane + i] += extremes[i];
        *most = vi_max(*most, extremes[i]);
    }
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

NB_INLINE void add_slopes(const Cells *cells, vi *sums)
{
    vq top[3], bottom[3];

    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        const Small small = cells->small[plane];
        const vq slopes = subtract_words(cells->tiny[plane], opposite(cells->tiny[plane]));
        vi *tensor = sums + NB_TENSORS + (3 * plane);

        top[plane] = subtract_words(
            (vq)((vuw)small.upper & 0xff),
            v_shuffle(small.lower, NB_PATTERN(2, NB_ZERO, 0, NB_ZERO, 6, NB_ZERO, 4, NB_ZERO)));
        bottom[plane] = subtract_words(
            (vq)((vuw)small.upper >> 8),
            v_shuffle(small.lower, NB_PATTERN(3, NB_ZERO, 1, NB_ZERO, 7, NB_ZERO, 5, NB_ZERO)));
        tensor[0] += v_dot(slopes, slopes & 0xffff);
        tensor[1] += v_dot(slopes, slopes);
        tensor[2] += v_dot(slopes, slopes >> 16);
    }
    add_products(top, sums + NB_SLOPES);
    add_products(bottom, sums + NB_SLOPES);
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

NB_INLINE void add_logs(const Cells *cells, int level, vi light, vi *sums)
{
    const int n_steps = level == 0 ? NB_STEPS_AT_0 : NB_STEPS_AT_1;
    const vi *steps = cells->steps[level];
    const vi energy = cell_log((steps[0] + steps[1]) + (steps[2] + steps[3]), n_steps);
    const vi direction =
        cell_log(level == 0 ? cells->dominance : dominance(steps), nb_ceil_div(n_steps, 4));
    vi *most = sums + NB_MOST_ENERGY + (2 * level);

    sums[NB_LOG_ENERGY + level] += energy;
    sums[NB_LOG_DOMINANCE + level] += direction;
    sums[NB_LOG_ENERGY_SQUARED + level] += v_dot((vq)energy, (vq)energy);
    sums[NB_LOG_ENERGY_LIGHT + level] += v_dot((vq)energy, (vq)light);
    most[0] = vi_max(most[0], energy);
    most[1] = vi_max(most[1], lower_halves(NB_LOG_TOP) - energy);
    if (level == 0) {
        sums[NB_LOG_DOMINANCE_SQUARED] += v_dot((vq)direction, (vq)direction);
        sums[NB_LOG_DOMINANCE_ENERGY] += v_dot((vq)direction, (vq)energy);
    }
}

/* Follows add_luma_texture(). */
NB_INLINE void add_luma_detail(const Cells *cells, vi *sums)
{
    const vi light = v_sad(cells->tiny[0], (vq){0}) >> 2;
    vq high = cells->luma[0], low = high;

    sums[NB_LIGHT] += light;
    sums[NB_LIGHT + 1] += v_dot((vq)light, (vq)light);
    add_logs(cells, 0, light, sums);
    add_logs(cells, 1, light, sums);
    sums[NB_LOG_ENERGY + 2] += cell_log(cells->coarse_steps, 1);
    NB_UNROLLED
    for (int row = 1; row < 8; row++) {
        high = v_max(high, cells->luma[row]);
        low = v_min(low, cells->luma[row]);
    }
    add_extremes(high, low, 0, sums);
    add_peaks(cells->luma + 2, sums + NB_PEAKS);
    add_peaks(cells->luma + 5, sums + NB_PEAKS);
}

/* Follows add_colour_texture(). */
NB_INLINE void add_colour_detail(const Cells *cells, vi *sums)
{
    NB_UNROLLED
    for (int plane = 1; plane < 3; plane++) {
        const Small small = cells->small[plane];

        add_extremes(v_max(small.upper, small.lower), v_min(small.upper, small.lower), plane, sums);
    }
    add_slopes(cells, sums);
}
