/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel `gradient`, a pixel to each word. */
#pragma once

#include "kernels/formulas/blocks.h"
#include "kernels/kernels.h"

#define GRADIENT_PIXELS (NB_VECTOR_BYTES / 2)
/* A lane gains under 2^19 a row. */
#define GRADIENT_ROWS 2048

/* A row's share in Sobel's two sums. */
typedef struct SobelRow {
    vw difference, blur;
} SobelRow;

NB_INLINE SobelRow sobel_row(const NbPlanes *planes, int x, int y)
{
    const uint8_t *pixels = nb_pixel(planes, 0, x, y);
    const vw left = (vw)v_load_wide(pixels - 1), middle = (vw)v_load_wide(pixels);
    const vw right = (vw)v_load_wide(pixels + 1);

    return (SobelRow){right - left, left + right + middle + middle};
}

NB_INLINE void add_directions(vw dx, vw dy, vw weights, vi *bins)
{
    const vw across = vw_max(dx, -dx), along = vw_max(dy, -dy);
    const vw parts[NB_GRADIENT_SUMS] = {
        dx - along,  vw_min(dx, dy),   dy - across,  vw_min(-dx, dy),
        -dx - along, vw_min(-dx, -dy), -dy - across, vw_min(dx, -dy),
    };

    NB_UNROLLED
    for (int i = 0; i < NB_GRADIENT_SUMS; i++)
        bins[i] += v_dot((vq)vw_max(parts[i], (vw){0}), (vq)weights);
}

/* Adds a part of the window that is at most one vector wide. */
static void add_gradients(const NbPlanes *planes, const NbBand *band, int block, NbRect part,
                          const int16_t *row_weights, int64_t *sums)
{
    /* The vector moves inwards at the sample's edge; pixels outside the part have no weight. */
    const int x = nb_min(part.x, band->sample.x + band->sample.width - 1 - GRADIENT_PIXELS);
    SobelRow above = sobel_row(planes, x, part.y - 1), here = sobel_row(planes, x, part.y);
    vi bins[NB_GRADIENT_SUMS] = {{0}};
    int16_t weights[GRADIENT_PIXELS] = {0};

    for (int i = part.x; i < part.x + part.width; i++)
        weights[i - x] = (int16_t)nb_gradient_column_weight(band, block, i);
    for (int row = 0; row < part.height; row++) {
        const SobelRow below = sobel_row(planes, x, part.y + row + 1);

        add_directions(above.difference + here.difference + here.difference + below.difference,
                       below.blur - above.blur, (vw)v_load(weights) * row_weights[row], bins);
        above = here;
        here = below;
    }
    NB_UNROLLED
    for (int i = 0; i < NB_GRADIENT_SUMS; i++)
        sums[i] += vi_total(bins[i]);
}

static void gradient(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    const NbRect window = nb_gradient_window(band, block);
    const int right = window.x + window.width, bottom = window.y + window.height;

    if (band->sample.width < GRADIENT_PIXELS + 2) {
        nb_gradient_c(planes, band, block, sums);
        return;
    }
    for (int y = window.y; y < bottom; y += GRADIENT_ROWS) {
        const int height = nb_min(GRADIENT_ROWS, bottom - y);
        int16_t row_weights[GRADIENT_ROWS];

        for (int row = 0; row < height; row++)
            row_weights[row] = (int16_t)nb_gradient_row_weight(band, block, y + row);
        for (int x = window.x; x < right; x += GRADIENT_PIXELS) {
            const NbRect part = {x, y, nb_min(GRADIENT_PIXELS, right - x), height};

            add_gradients(planes, band, block, part, row_weights, sums);
        }
    }
}
