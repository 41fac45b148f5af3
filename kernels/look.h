/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture -> a network's first map: scaled, corrected and arranged while it is in the cache.
 * These are plain loops, which the compiler turns into each instruction set's vectors. */
#pragma once

#include "kernels/network.h"

#include <string.h>

#define LOOK_POSITIONS 128
#define LOOK_PIXELS (LOOK_POSITIONS * NB_INPUT_SIDE)

/* The fast case of resampling, where each pixel is the mean of a square. */
NB_INLINE void average_squares(const uint8_t *restrict from, ptrdiff_t stride, const int step,
                               const int side, int n, uint8_t *restrict line)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        uint16_t sum = side * side / 2;

        NB_UNROLLED
        for (int j = 0; j < side * side; j++)
            sum += from[j / side * stride + (i * side + j % side) * step];
        line[i] = sum / (side * side);
    }
}

/* Makes as many pixels as that case covers, and returns their number. */
static int shrink_line(const NbLook *look, int plane, NbTaps down, int x, int n, uint8_t *line)
{
    const NbAxis across = look->view.across;
    const int shift = plane > 0, side = down.last - down.first + 1;
    const int n_squares = ((across.last >> shift) - (across.first >> shift) + 1) / side;

    if (across.step != side * NB_STEP_ONE || look->view.down.step != across.step || x >= n_squares)
        return 0;
    const uint8_t *from =
        nb_pixel(&look->planes, plane, (across.first >> shift) + x * side, down.first);

    n = nb_min(n, n_squares - x);
    NB_UNROLLED
    for (int kind = 0; kind < 6; kind++) {
        const int own_side = 1 << kind / 2, step = 1 + kind % 2;

        if (side == own_side && step == (shift ? look->planes.chroma_step : 1))
            average_squares(from, look->planes.strides[plane], step, own_side, n, line);
    }
    return side == 1 || side == 2 || side == 4 ? n : 0;
}

NB_INLINE void weigh_few_columns(const uint16_t *sums, const int *starts, const uint16_t *weights,
                                 const int n_taps, int n, uint8_t *restrict line)
{
    for (int i = 0; i < n; i++, weights += n_taps) {
        int sum = 0;

        for (ptrdiff_t tap = 0; tap < n_taps; tap++)
            sum += weights[tap] * sums[starts[i] - starts[0] + tap];
        line[i] = nb_round_pixel(sum);
    }
}

static void weigh_many_columns(const uint16_t *sums, const int *starts, const uint16_t *weights,
                               int n_taps, int n, uint8_t *restrict line)
{
    for (int i = 0; i < n; i++) {
        const uint16_t *column = sums + (starts[i] - starts[0]);
        int sum = 0;

        for (int first = 0; first < n_taps; first += NB_TAP_UNIT, weights += NB_TAP_UNIT) {
            /* Sums are made signed, for the instruction that multiplies and adds such pairs. */
#pragma GCC unroll 1
            for (int tap = 0; tap < NB_TAP_UNIT; tap++)
                sum += (int16_t)weights[tap] * (int16_t)(column[first + tap] ^ 0x8000);
        }
        line[i] = nb_round_pixel(sum + 0x8000 * NB_PIXEL_WEIGHTS);
    }
}

NB_INLINE void add_row(const uint8_t *restrict row, const int step, uint16_t weight, int n,
                       uint16_t *restrict sums)
{
    for (ptrdiff_t i = 0; i < n; i++)
        sums[i] += weight * row[i * step];
}

static void resample_line(const NbLook *look, int plane, NbTaps down, int x, int n, uint8_t *line)
{
    const NbColumns *columns = &look->columns[plane > 0];
    const int *starts = columns->starts + (x - columns->first);
    const uint16_t *weights = columns->weights + (ptrdiff_t)(x - columns->first) * columns->n_taps;
    const int n_sums = nb_pixel_taps(look->view.across, plane, x + n - 1).last - *starts + 1;

    memset(look->sums, 0, n_sums * sizeof *look->sums);
    for (int y = down.first; y <= down.last; y++) {
        const uint8_t *row = nb_pixel(&look->planes, plane, *starts, y);
        const uint16_t weight = nb_tap_weight(down, y, NB_PIXEL_WEIGHTS);

        if (plane > 0 && look->planes.chroma_step == 2)
            add_row(row, 2, weight, n_sums, look->sums);
        else
            add_row(row, 1, weight, n_sums, look->sums);
    }
    if (columns->n_taps == 2)
        weigh_few_columns(look->sums, starts, weights, 2, n, line);
    else if (columns->n_taps == 3)
        weigh_few_columns(look->sums, starts, weights, 3, n, line);
    else
        weigh_many_columns(look->sums, starts, weights, columns->n_taps, n, line);
}

static void make_line(const NbLook *look, int plane, int x, int y, int n, uint8_t *line)
{
    const NbTaps down = nb_pixel_taps(look->view.down, plane, y);
    const int done = shrink_line(look, plane, down, x, n, line);

    if (done < n)
        resample_line(look, plane, down, x + done, n - done, line + done);
}

/* Two rows of the view as inputs: both of luma, and the pairs of Cb and Cr. */
static void make_inputs(const NbLook *look, int x, int y, int n,
                        uint8_t (*restrict rows)[LOOK_PIXELS])
{
    const NbInputColour colour = look->colour;
    uint8_t cb[LOOK_PIXELS / 2], cr[LOOK_PIXELS / 2];
    int from_chroma[LOOK_PIXELS];

    make_line(look, 1, x / 2, y / 2, n / 2, cb);
    make_line(look, 2, x / 2, y / 2, n / 2, cr);
    for (ptrdiff_t i = 0; i < n / 2; i++) {
        const int b = cb[i] - 128, r = cr[i] - 128;

        from_chroma[2 * i] = from_chroma[2 * i + 1] = nb_from_chroma(&colour, 0, b, r);
        rows[2][2 * i] = nb_chroma_input(nb_from_chroma(&colour, 1, b, r));
        rows[2][2 * i + 1] = nb_chroma_input(nb_from_chroma(&colour, 2, b, r));
    }
    for (int row = 0; row < 2; row++) {
        make_line(look, 0, x, y + row, n, rows[row]);
        for (int i = 0; i < n; i++)
            rows[row][i] = nb_full_luma(&colour, rows[row][i], from_chroma[i]);
        for (int i = 0; i < n; i++)
            rows[row][i] = nb_luma_input(rows[row][i]);
    }
}

/* A group is four bytes from each of four rows. */
static void interleave(const uint8_t *restrict a, const uint8_t *restrict b,
                       const uint8_t *restrict c, const uint8_t *restrict d, int n,
                       uint8_t *restrict groups)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        memcpy(groups + i * NB_GROUP, a + i * 4, 4);
        memcpy(groups + i * NB_GROUP + 4, b + i * 4, 4);
        memcpy(groups + i * NB_GROUP + 8, c + i * 4, 4);
        memcpy(groups + i * NB_GROUP + 12, d + i * 4, 4);
    }
}

static void look_at_row(const NbLook *look, const NbRing *ring, int x, int y, int n)
{
    static const uint8_t nothing[LOOK_PIXELS];
    uint8_t upper[3][LOOK_PIXELS], lower[3][LOOK_PIXELS];

    for (const int end = x + n; x < end; x += LOOK_POSITIONS) {
        uint8_t *groups = nb_ring_at(ring, x, y);

        n = nb_min(end - x, LOOK_POSITIONS);
        make_inputs(look, x * NB_INPUT_SIDE, y * NB_INPUT_SIDE, n * NB_INPUT_SIDE, upper);
        make_inputs(look, x * NB_INPUT_SIDE, y * NB_INPUT_SIDE + 2, n * NB_INPUT_SIDE, lower);
        interleave(upper[0], upper[1], lower[0], lower[1], n, groups);
        interleave(upper[2], lower[2], nothing, nothing, n, groups + ring->stride);
    }
}
