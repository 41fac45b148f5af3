/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cases for the kernels that read pixels. */
#include "check.h"

#include <string.h>

bool check_unpack(Check *check)
{
    NbPicture picture = {.format = check_int(check, 0, NB_N_FORMATS - 1),
                         .width = check_int(check, 1, 200),
                         .height = check_int(check, 1, 5)};
    const NbPacking *packing = nb_format_packing(picture.format);
    const NbRect rect = {0, 0, picture.width, picture.height};
    const size_t stride = picture.width + picture.width % 2, luma_size = stride * picture.height;
    const size_t size = luma_size + stride * ((picture.height + 1) / 2);
    uint8_t *expected = check_alloc(check, size), *actual = check_alloc(check, size);

    check_describe(check, ", %s %dx%d", nb_format_name(picture.format), picture.width,
                   picture.height);
    for (int c = 2; c >= 0; c--) {
        const int plane = packing->planes[c];
        const size_t n_rows = ((picture.height - 1) >> (c ? packing->y_shift : 0)) + 1;

        if (picture.planes[plane])
            continue;
        picture.strides[plane] =
            (ptrdiff_t)(((picture.width - 1) >> (c ? packing->x_shift : 0)) + 1) *
            packing->steps[c];
        picture.planes[plane] = check_pixels(check, picture.strides[plane] * n_rows);
    }
    nb_unpack_rect(&check->reference, &picture, rect, expected, expected + luma_size,
                   (ptrdiff_t)stride);
    nb_unpack_rect(&check->tested, &picture, rect, actual, actual + luma_size, (ptrdiff_t)stride);
    return memcmp(expected, actual, size) == 0;
}

static bool check_cells(Check *check, NbCellsFunc reference, NbCellsFunc tested, int n_sums)
{
    /* Now and then the largest run, where sums come nearest to overflowing. */
    const bool largest = check_int(check, 0, 19) == 0;
    NbCellRun run = {.x = check_int(check, 0, 3), .y = check_int(check, 0, 3)}, own;
    int32_t(*expected)[NB_RUN_CELLS] = check_alloc(check, n_sums * sizeof *expected);
    int32_t(*actual)[NB_RUN_CELLS] = check_alloc(check, n_sums * sizeof *actual);
    NbPlanes planes;

    run.height = largest ? NB_RUN_CELLS * NB_CELL : check_int(check, NB_CELL, 40);
    run.block_cells =
        largest ? NB_RUN_CELLS : check_int(check, 1, check_int(check, 0, 3) ? 8 : NB_RUN_CELLS);
    run.n_blocks = check_int(check, 1, NB_RUN_CELLS / run.block_cells);
    check_describe(check, ", %d blocks of %d cells at %d,%d", run.n_blocks, run.block_cells, run.x,
                   run.y);
    planes = check_planes(
        check, run.x + NB_CELL * nb_max(run.n_blocks * run.block_cells, NB_RUN_LEAST_CELLS),
        run.y + run.height);
    run.ahead[0] = (uintptr_t)planes.base[0];
    own = run;
    reference(&planes, &own, expected);
    tested(&planes, &run, actual);
    for (int i = 0; i < n_sums; i++) {
        if (memcmp(expected[i], actual[i], run.n_blocks * sizeof(int32_t)) != 0) {
            check_describe(check, ", sum %d", i);
            return false;
        }
    }
    return true;
}

bool check_texture(Check *check)
{
    return check_cells(check, check->reference.cells[NB_PASS_TEXTURE],
                       check->tested.cells[NB_PASS_TEXTURE], NB_TEXTURE_SUMS);
}

bool check_detail(Check *check)
{
    return check_cells(check, check->reference.cells[NB_PASS_DETAIL],
                       check->tested.cells[NB_PASS_DETAIL], NB_DETAIL_SUMS);
}

static bool check_block(Check *check, NbPass pass)
{
    const bool tall = check_int(check, 0, 39) == 0;
    const NbRect sample = {check_int(check, 0, 3), 2 * check_int(check, 0, 1),
                           check_int(check, 1, tall ? 40 : 170),
                           check_int(check, 1, tall ? 9000 : 120)};
    NbBand band = {sample, sample.y, sample.y + sample.height, check_int(check, 1, 3),
                   check_int(check, 1, 3)};
    const NbPlanes planes = check_planes(check, sample.x + sample.width, sample.y + sample.height);

    if (check_int(check, 0, 3) == 0)
        band.bottom = check_int(check, band.top + 1, band.bottom);
    check_describe(check, ", from %d,%d to row %d, blocks %dx%d", sample.x, sample.y, band.bottom,
                   band.block_columns, band.block_rows);
    for (int block = 0; block < band.block_columns * band.block_rows; block++) {
        int64_t expected[NB_MAX_BLOCK_SUMS] = {0}, actual[NB_MAX_BLOCK_SUMS] = {0};

        check->reference.block[pass](&planes, &band, block, expected);
        check->tested.block[pass](&planes, &band, block, actual);
        if (memcmp(expected, actual, sizeof actual) != 0)
            return false;
    }
    return true;
}

bool check_mode(Check *check)
{
    return check_block(check, NB_PASS_MODE);
}

bool check_mean(Check *check)
{
    return check_block(check, NB_PASS_MEAN);
}

bool check_gradient(Check *check)
{
    return check_block(check, NB_PASS_GRADIENT);
}

bool check_blend(Check *check)
{
    const int wide = check_int(check, 0, 1), n = check_int(check, 1, 100), stride = n << wide;
    uint8_t *expected = check_pixels(check, 2 * stride), *actual = check_alloc(check, 2 * stride);
    uint16_t *keep = check_alloc(check, 2 * n), *add = check_alloc(check, 2 * n);

    for (int i = 0; i < n; i++) {
        keep[i] = check_int(check, 0, 256);
        add[i] = (256 - keep[i]) * check_int(check, 0, 255);
    }
    memcpy(actual, expected, 2 * stride);
    (wide ? check->reference.blend_16 : check->reference.blend_8)(expected, stride, 2, keep, add, n,
                                                                  0xffc0);
    (wide ? check->tested.blend_16 : check->tested.blend_8)(actual, stride, 2, keep, add, n,
                                                            0xffc0);
    return memcmp(expected, actual, 2 * stride) == 0;
}

bool check_compare(Check *check)
{
    const int stride = check_int(check, 1, 4) * NB_COMPARED_BYTES, size = 2 * stride / NB_CELL;
    const int n_rows = check_int(check, 1, NB_CELL);
    const uint8_t *a = check_pixels(check, n_rows * stride);
    const uint8_t *b = check_pixels(check, n_rows * stride);
    uint16_t *expected = check_alloc(check, size), *actual = check_alloc(check, size);

    check->reference.compare(a, b, stride, n_rows, expected);
    check->tested.compare(a, b, stride, n_rows, actual);
    return memcmp(expected, actual, size) == 0;
}
