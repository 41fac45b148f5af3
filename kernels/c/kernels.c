/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference kernels: the formulas, in the plainest loops. */
#include "kernels/c/lanes.h"

#include "kernels/arithmetic.h"
#include "kernels/blend.h"
#include "kernels/edge-loops.h"
#include "kernels/formulas/blocks.h"
#include "kernels/formulas/cell.h"

void nb_unpack_c(const NbPacking *packing, const uint8_t *const *rows, int width, uint8_t *upper,
                 uint8_t *lower, uint8_t *chroma)
{
    for (int x = 0; x < width; x += 2) {
        int quad[6];

        nb_unpack_quad(packing, rows, x, x + 1, quad);
        for (int i = 0; i < 2; i++) {
            upper[x + i] = quad[i];
            lower[x + i] = quad[2 + i];
            chroma[x + i] = quad[4 + i];
        }
    }
}

void nb_gather_cells(const NbPlanes *planes, NbRect block, int first, int n, int row, uint8_t *luma,
                     uint8_t *chroma, ptrdiff_t stride)
{
    for (int column = first; column < first + n; column++, luma += NB_CELL, chroma += NB_CELL) {
        NbCell cell;

        nb_cell_load(planes, block, column, row, &cell);
        NB_UNROLLED
        for (int i = 0; i < 64; i++)
            luma[i / 8 * stride + i % 8] = cell.luma[i];
        NB_UNROLLED
        for (int i = 0; i < 32; i++)
            chroma[i / 8 * stride + i % 8] = cell.small[1 + i % 2][i / 2];
    }
}

NB_INLINE void cells(const NbPlanes *planes, const NbCellRun *run, int n_sums,
                     int32_t (*sums)[NB_RUN_CELLS])
{
    const int width = run->block_cells * NB_CELL;

    for (int index = 0; index < run->n_blocks; index++) {
        const NbRect block = {run->x + index * width, run->y, width, run->height};
        int totals[NB_DETAIL_SUMS] = {0};

        for (int row = 0; row < nb_ceil_div(run->height, NB_CELL); row++) {
            for (int column = 0; column < run->block_cells; column++)
                nb_cell_add(planes, block, column, row, n_sums, totals);
        }
        for (int i = 0; i < n_sums; i++)
            sums[i][index] = totals[i];
    }
}

static void texture(const NbPlanes *planes, NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS])
{
    cells(planes, run, NB_TEXTURE_SUMS, sums);
}

static void detail(const NbPlanes *planes, NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS])
{
    cells(planes, run, NB_DETAIL_SUMS, sums);
}

void nb_mode_c(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    const NbRect rect = nb_block(band, block);
    int counts[NB_MODE_KEYS] = {0}, best = 0;

    if (!nb_mode_is_in_band(band, rect))
        return;
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x++) {
            const int key = nb_mode_key(planes, x, y);

            counts[key]++;
            if (counts[key] > counts[best] || (counts[key] == counts[best] && key < best))
                best = key;
        }
    }
    for (int plane = 0; plane < 3; plane++)
        sums[plane] += nb_mode_value(best, plane);
}

static void mean(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    for (int plane = 0; plane < 3; plane++) {
        const NbRect rect = nb_mean_rect(band, nb_block(band, block), plane);

        for (int y = rect.y; y < rect.y + rect.height; y++) {
            for (int x = rect.x; x < rect.x + rect.width; x++)
                sums[plane] += *nb_pixel(planes, plane, x, y);
        }
        if (plane < 2)
            sums[3 + plane] += (int64_t)rect.width * rect.height;
    }
}

void nb_gradient_c(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums)
{
    const NbRect window = nb_gradient_window(band, block);

    for (int y = window.y; y < window.y + window.height; y++) {
        const int weight = nb_gradient_row_weight(band, block, y);

        for (int x = window.x; x < window.x + window.width; x++)
            nb_gradient_add(planes, x, y, weight * nb_gradient_column_weight(band, block, x), sums);
    }
}

static void compare(const uint8_t *a, const uint8_t *b, ptrdiff_t stride, int n_rows,
                    uint16_t *sums)
{
    for (ptrdiff_t x = 0; x < stride; x += NB_CELL, sums++) {
        *sums = 0;
        for (ptrdiff_t at = x; at < n_rows * stride; at += stride) {
            for (int i = 0; i < NB_CELL; i++)
                *sums += nb_max(a[at + i], b[at + i]) - nb_min(a[at + i], b[at + i]);
        }
    }
}

void nb_kernels_init_c(NbKernels *kernels)
{
    *kernels = (NbKernels){
        .unpack = nb_unpack_c,
        .cells = {[NB_PASS_TEXTURE] = texture, [NB_PASS_DETAIL] = detail},
        .block =
            {[NB_PASS_MODE] = nb_mode_c, [NB_PASS_MEAN] = mean, [NB_PASS_GRADIENT] = nb_gradient_c},
        .blend_8 = blend_8,
        .blend_16 = blend_16,
        .compare = compare,
    };
    init_arithmetic(kernels);
    init_edges(kernels);
}
