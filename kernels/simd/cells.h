/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels `texture` and `detail`: walks down columns of cells, and folds them into blocks. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/cell.h"

#define VECTOR_CELLS (NB_VECTOR_BYTES / NB_CELL)

typedef enum Chroma {
    CHROMA_PLANAR,
    CHROMA_CB_FIRST,
    CHROMA_CR_FIRST,
} Chroma;

NB_INLINE void load_chroma(const uint8_t *cb, const uint8_t *cr, const NbPlanes *planes,
                           Chroma order, Cells *cells)
{
    if (order == CHROMA_PLANAR) {
        NB_UNROLLED
        for (int plane = 1; plane < 3; plane++) {
            const uint8_t *row = plane == 1 ? cb : cr;
            const ptrdiff_t stride = planes->strides[plane];

            cells->small[plane].upper = v_load_wide(row) | v_load_wide(row + 2 * stride) << 8;
            cells->small[plane].lower = v_load_wide(row + stride) | v_load_wide(row + 3 * stride)
                                                                        << 8;
        }
    } else {
        const uint8_t *row = order == CHROMA_CB_FIRST ? cb : cr;
        const ptrdiff_t stride = planes->strides[1];
        const vq rows[4] = {v_load(row), v_load(row + stride), v_load(row + 2 * stride),
                            v_load(row + 3 * stride)};
        const Small first = {v_merge(rows[0], rows[2] << 8), v_merge(rows[1], rows[3] << 8)};
        const Small second = {v_merge(rows[0] >> 8, rows[2]), v_merge(rows[1] >> 8, rows[3])};

        cells->small[1] = order == CHROMA_CB_FIRST ? first : second;
        cells->small[2] = order == CHROMA_CB_FIRST ? second : first;
    }
}

NB_INLINE void prefetch(uintptr_t *address, int n_bytes)
{
    if (!*address)
        return;
    NB_UNROLLED
    for (int i = 0; i < n_bytes; i += NB_CACHE_LINE)
        __builtin_prefetch((const void *)(*address + i), 0, 2); // NOLINT(performance-no-int-to-ptr)
    *address += n_bytes;
}

/* One vector of cells, whose planes start at `starts`, at row `y`. */
NB_INLINE void add_cells(const NbPlanes *planes, const uint8_t *const *starts, int y, int n_sums,
                         Chroma order, uintptr_t *ahead, Totals totals)
{
    const uint8_t *pixels = starts[0] + y * planes->strides[0];
    Cells cells;

    prefetch(&ahead[0], NB_VECTOR_BYTES * 8);
    prefetch(&ahead[1], NB_VECTOR_BYTES * (order == CHROMA_PLANAR ? 2 : 4));
    if (order == CHROMA_PLANAR)
        prefetch(&ahead[2], NB_VECTOR_BYTES * 2);
    NB_UNROLLED
    for (int i = 0; i < NB_CELL; i++, pixels += planes->strides[0])
        cells.luma[i] = v_load(pixels);
    add_luma_texture(&cells, totals);
    if (n_sums == NB_DETAIL_SUMS)
        add_luma_detail(&cells, totals);
    load_chroma(starts[1] + (y >> 1) * planes->strides[1],
                starts[2] + (y >> 1) * planes->strides[2], planes, order, &cells);
    add_colour_texture(&cells, totals);
    if (n_sums == NB_DETAIL_SUMS)
        add_colour_detail(&cells, totals);
}

NB_INLINE void walk_down(const NbPlanes *planes, NbCellRun *run, int column, int n_sums,
                         Chroma order, Columns *columns)
{
    const int x = run->x + column * NB_CELL, n_rows = nb_ceil_div(run->height, NB_CELL);
    const uint8_t *const starts[3] = {nb_pixel(planes, 0, x, 0), nb_pixel(planes, 1, x >> 1, 0),
                                      nb_pixel(planes, 2, x >> 1, 0)};
    const Totals fresh = {columns, 2 * (ptrdiff_t)column, true}, begun = {columns, fresh.at, false};

    add(fresh, NB_CELLS, lower_halves(n_rows));
    add_cells(planes, starts, run->y, n_sums, order, run->ahead, fresh);
    for (int row = 1; row < n_rows; row++) {
        const int y = run->y + nb_min(row * NB_CELL, run->height - NB_CELL);

        add_cells(planes, starts, y, n_sums, order, run->ahead, begun);
    }
}

/* Combines each `n` neighbours, for one vector of results; `n` is 2, 4, 8 or 16. */
NB_INLINE vi fold_vectors(const int32_t *from, int n, bool most)
{
    vi vectors[16];

    NB_UNROLLED
    for (int i = 0; i < n; i++)
        vectors[i] = (vi)v_load(from + (ptrdiff_t)i * NB_LANES);
    NB_UNROLLED
    for (int left = n / 2; left > 0; left /= 2) {
        NB_UNROLLED
        for (ptrdiff_t i = 0; i < left; i++)
            vectors[i] = vi_fold(vectors[2 * i], vectors[2 * i + 1], most);
    }
    return vectors[0];
}

NB_INLINE void fold_rows(Columns *columns, int first, int end, int n_blocks, int n, bool most,
                         int32_t (*sums)[NB_RUN_CELLS])
{
    for (int block = 0; block < n_blocks; block += NB_LANES) {
        for (int i = first; i < end; i++)
            v_store(&sums[i][block], (vq)fold_vectors(&columns[i][(ptrdiff_t)block * n], n, most));
    }
}

NB_INLINE void fold_by(Columns *columns, int n_sums, int n_blocks, int n,
                       int32_t (*sums)[NB_RUN_CELLS])
{
    fold_rows(columns, 0, nb_min(n_sums, NB_FIRST_MAXIMUM), n_blocks, n, false, sums);
    fold_rows(columns, NB_FIRST_MAXIMUM, n_sums, n_blocks, n, true, sums);
}

/* Vectors take the powers of two in a block's width, and what is left goes one by one. */
static void fold(Columns *columns, int n_sums, const NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS])
{
    const int cells = run->block_cells, folded = nb_min(cells & -cells, 8), rest = cells / folded;

    if (folded == 1)
        fold_by(columns, n_sums, run->n_blocks * rest, 2, sums);
    else if (folded == 2)
        fold_by(columns, n_sums, run->n_blocks * rest, 4, sums);
    else if (folded == 4)
        fold_by(columns, n_sums, run->n_blocks * rest, 8, sums);
    else
        fold_by(columns, n_sums, run->n_blocks * rest, 16, sums);
    for (int i = 0; i < n_sums && rest > 1; i++) {
        for (int block = 0; block < run->n_blocks; block++) {
            nb_long total = 0;

            for (int part = 0; part < rest; part++)
                total = nb_combine(i, n_sums, total, sums[i][block * rest + part]);
            sums[i][block] = (int32_t)total;
        }
    }
}

NB_INLINE void measure_cells(const NbPlanes *shared_planes, NbCellRun *shared_run, int n_sums,
                             int32_t (*sums)[NB_RUN_CELLS])
{
    /* Copies, which the compiler can keep in registers across the stores. */
    const NbPlanes planes = *shared_planes;
    NbCellRun run = *shared_run;
    const int n_cells = run.n_blocks * run.block_cells;
    /* Folding reads whole vectors, so it may pass the end of the last row. */
    _Alignas(NB_CACHE_LINE) Columns columns[NB_DETAIL_SUMS + 1];

    for (int next = 0; next < n_cells; next += VECTOR_CELLS) {
        const int column = nb_max(nb_min(next, n_cells - VECTOR_CELLS), 0);

        if (planes.chroma_step == 1)
            walk_down(&planes, &run, column, n_sums, CHROMA_PLANAR, columns);
        else if (planes.at[1] < planes.at[2])
            walk_down(&planes, &run, column, n_sums, CHROMA_CB_FIRST, columns);
        else
            walk_down(&planes, &run, column, n_sums, CHROMA_CR_FIRST, columns);
    }
    *shared_run = run;
    fold(columns, n_sums, shared_run, sums);
}

static void texture(const NbPlanes *planes, NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS])
{
    measure_cells(planes, run, NB_TEXTURE_SUMS, sums);
}

static void detail(const NbPlanes *planes, NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS])
{
    measure_cells(planes, run, NB_DETAIL_SUMS, sums);
}
