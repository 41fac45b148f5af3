/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that make tiles' labels follow a picture's edges. Each works on one row of `n`
 * values, and no output overlaps an input. gst/engine/edges/ says what they are for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Colours fall into 16 steps each of Y, Cb and Cr. The outermost steps of Cb and Cr stay empty, so
 * that a table of bins can be blurred as one row. */
#define NB_BIN_STEPS 16
#define NB_N_BINS (NB_BIN_STEPS * NB_BIN_STEPS * NB_BIN_STEPS)

/* A fit gives a pixel's byte from its colour, less 128: three slopes in 512ths, then an offset.
 * Each stays under NB_FIT_LIMIT, so that neither a difference nor a pixel's sum overflows. */
#define NB_FIT_TERMS 4
#define NB_FIT_LIMIT 16000

/* A row of cells. */
typedef struct NbCellRow {
    float *colours[3]; /* The means of Y, Cb and Cr, less 128. */
    float *rates;      /* How far the last picture moved them, from the least rate to 1. */
    uint16_t *bins;
} NbCellRow;

typedef struct NbEdgeKernels {
    /* Adds the 2x2 pixels of NV12 to sums[component]. */
    void (*add_quads)(const uint8_t *upper, const uint8_t *lower, const uint8_t *chroma,
                      uint16_t *const sums[3], int n);
    void (*add_pairs)(const uint16_t *from, uint16_t *to, int n);
    /* Moves cells towards the sums of `n_quads` quads each: at `least_rate` where they differ by
     * no more than noise, and at once where they differ much. */
    void (*follow)(uint16_t *const sums[3], int n_quads, float least_rate, const NbCellRow *cells,
                   int n);

    /* By 1 2 1, with the neighbours at `step` before and after. */
    void (*blur)(const float *from, ptrdiff_t step, float *to, int n);
    /* A weight is the prior, `down` of the way from `above` to `below`, times the bin's likelihood.
     * It is also added to the total. */
    void (*weigh_cells)(const float *above, const float *below, float down,
                        const float *likelihoods, const uint16_t *bins, float *weights,
                        float *totals, int n);
    /* Moves each share towards its weight's part of the total, at its rate. */
    void (*move_shares)(const float *weights, const float *totals, const float *rates,
                        float *shares, int n);

    /* Fits (value - 0.5) * gain + 0.5 to the colours in the 3x3 cells around each. `rows` has Y,
     * Cb, Cr and the values, each for the row above, this one and the next. */
    void (*fit)(const float *rows[4][3], float gain, int16_t *const terms[NB_FIT_TERMS], int n);
    /* By 1 2 1 each way. Reads one value before and after each row. */
    void (*smooth)(const int16_t *above, const int16_t *row, const int16_t *below, int16_t *to,
                   int n);
    /* Makes two of each value, bilinearly. Reads one before and after the row. */
    void (*stretch)(const int16_t *from, int16_t *to, int n);
    /* Gives the bytes of quads of NV12 by the fit `down` 32768ths of the way from `above` to
     * `below`, whose terms lie `stride` apart. */
    void (*apply)(const int16_t *above, const int16_t *below, ptrdiff_t stride, int16_t down,
                  const uint8_t *upper, const uint8_t *lower, const uint8_t *chroma,
                  uint8_t *upper_bytes, uint8_t *lower_bytes, int n);
    /* Where a score is above the best, it becomes that, and `value` is written. */
    void (*keep_best)(const uint8_t *scores, uint8_t *best, uint8_t value, uint8_t *values, int n);
} NbEdgeKernels;
