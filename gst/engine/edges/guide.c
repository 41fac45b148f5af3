/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture in square cells, and values of those cells spread over its pixels by their colours.
 *
 * This is the fast guided filter of He and Sun (2015): around each cell, the values are fitted as a
 * linear function of colour, and each pixel's own colour goes into the interpolated fit. */
#include "engine/edges/guide.h"

#include "base/resources.h"
#include "compute/pool.h"

#include <string.h>

/* Cells grow with the picture, to keep to this many; but their sums must fit 16 bits. */
#define MOST_CELLS 40000
#define LEAST_SIDE 4
#define MOST_SIDE 16

typedef struct RowLoop {
    NbLoop base;
    const NbGuide *guide;
    NbRowsFunc *func;
    gconstpointer data;
} RowLoop;

typedef struct Look {
    const NbPicture *picture;
    float least_rate;
} Look;

typedef struct Spread {
    const float *values;
    float gain;
    NbTakeRowFunc *take;
    gconstpointer data;
} Spread;

NbGuide *nb_guide_new(int width, int height, guint n_threads)
{
    NbGuide *guide = g_new(NbGuide, 1);
    const guint n_cores = nb_cpu_count();
    int side = LEAST_SIDE;

    while (side < MOST_SIDE && (width / side) * (height / side) > MOST_CELLS)
        side *= 2;
    const int columns = nb_ceil_div(width, side), rows = nb_ceil_div(height, side);
    const gsize n = (gsize)columns * rows;

    *guide = (NbGuide){
        .width = width,
        .height = height,
        .side = side,
        .columns = columns,
        .rows = rows,
        .cells = {{g_new0(float, n), g_new0(float, n), g_new0(float, n)},
                  g_new(float, n),
                  g_new(guint16, n)},
        .n_threads = n_threads ? n_threads : n_cores,
        .n_cores = n_cores,
        .luma = g_malloc(n * side * side),
        .chroma = g_malloc(n * side * side / 2),
        .fits = g_new(gint16, (gsize)rows * NB_FIT_TERMS * (columns + 2)),
    };
    return guide;
}

void nb_guide_free(NbGuide *guide)
{
    for (int c = 0; c < 3; c++)
        g_free(guide->cells.colours[c]);
    g_free(guide->cells.rates);
    g_free(guide->cells.bins);
    g_free(guide->luma);
    g_free(guide->chroma);
    g_free(guide->fits);
    g_free(guide);
}

static void run_rows(NbLoop *base, guint first, guint count)
{
    const RowLoop *loop = (const RowLoop *)base;

    loop->func(loop->guide, (int)first, (int)count, loop->data);
}

void nb_guide_for_rows(const NbGuide *guide, int n, double cost, NbRowsFunc *func,
                       gconstpointer data)
{
    RowLoop loop = {{.run = run_rows, .least_chunk = 4}, guide, func, data};

    nb_pool_run(&loop.base, (NbRange){0, n}, 1e-9 * cost * n * guide->columns, guide->n_threads,
                guide->n_cores);
}

/* Repeats the last sample, of `step` bytes, and the last row. */
static void fill_up(guint8 *rows, ptrdiff_t stride, int width, int step, int height, int all_rows)
{
    for (int y = 0; y < all_rows; y++, rows += stride) {
        if (y >= height)
            memcpy(rows, rows - stride, width);
        for (int x = width; x < stride; x++)
            rows[x] = rows[x - step];
    }
}

static void look_at_rows(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const Look *look = data;
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const int side = guide->side, n_quads = guide->columns * side / 2;
    const ptrdiff_t stride = 2 * (ptrdiff_t)n_quads;
    g_autofree guint16 *scratch = g_new(guint16, 3 * stride);

    for (int row = first; row < first + n; row++) {
        const int top = row * side, height = MIN(side, guide->height - top);
        guint8 *luma = guide->luma + top * stride, *chroma = guide->chroma + top / 2 * stride;
        guint16 *sums[3] = {scratch, scratch + stride, scratch + 2 * stride};
        const gsize at = (gsize)row * guide->columns;
        const NbCellRow *all = &guide->cells;

        nb_unpack_rect(nb_kernels(), look->picture, (NbRect){0, top, guide->width, height}, luma,
                       chroma, stride);
        fill_up(luma, stride, guide->width, 1, height, side);
        fill_up(chroma, stride, (guide->width + 1) & ~1, 2, (height + 1) / 2, side / 2);
        for (int c = 0; c < 3; c++)
            memset(sums[c], 0, n_quads * sizeof(guint16));
        for (int y = 0; y < side; y += 2)
            kernels->add_quads(luma + y * stride, luma + (y + 1) * stride, chroma + y / 2 * stride,
                               sums, n_quads);
        for (int c = 0; c < 3; c++) {
            for (int length = n_quads; length > guide->columns; length /= 2) {
                kernels->add_pairs(sums[c], sums[c] + length, length / 2);
                sums[c] += length;
            }
        }
        kernels->follow(
            sums, side * side / 4, look->least_rate,
            &(NbCellRow){{all->colours[0] + at, all->colours[1] + at, all->colours[2] + at},
                         all->rates + at,
                         all->bins + at},
            guide->columns);
    }
}

void nb_guide_look(NbGuide *guide, const NbPicture *picture, float least_rate)
{
    nb_guide_for_rows(guide, guide->rows, guide->side * guide->side / 8.0, look_at_rows,
                      &(Look){picture, least_rate});
}

static gint16 *get_fits(const NbGuide *guide, int row, int term)
{
    const gsize index = (gsize)CLAMP(row, 0, guide->rows - 1) * NB_FIT_TERMS + term;

    return guide->fits + index * (guide->columns + 2) + 1;
}

static void repeat_ends(gint16 *row, int n)
{
    row[-1] = row[0];
    row[n] = row[n - 1];
}

static void fit_rows(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const Spread *spread = data;

    for (int row = first; row < first + n; row++) {
        const float *inputs[4][3];
        gint16 *terms[NB_FIT_TERMS];

        for (int k = 0; k < NB_FIT_TERMS; k++) {
            for (int i = 0; i < 3; i++)
                inputs[k][i] = (k < 3 ? guide->cells.colours[k] : spread->values) +
                               (gsize)CLAMP(row + i - 1, 0, guide->rows - 1) * guide->columns;
            terms[k] = get_fits(guide, row, k);
        }
        nb_kernels()->edges.fit(inputs, spread->gain, terms, guide->columns);
        for (int k = 0; k < NB_FIT_TERMS; k++)
            repeat_ends(terms[k], guide->columns);
    }
}

/* Gives a row's fits, smoothed, for each quad across. `scratch` takes two values a quad. */
static void stretch_fits(const NbGuide *guide, int row, gint16 *scratch, gint16 *terms)
{
    const NbEdgeKernels *kernels = &nb_kernels()->edges;
    const int n_quads = guide->columns * guide->side / 2;

    for (int k = 0; k < NB_FIT_TERMS; k++, terms += n_quads) {
        gint16 *from = scratch + 1;

        kernels->smooth(get_fits(guide, row - 1, k), get_fits(guide, row, k),
                        get_fits(guide, row + 1, k), from, guide->columns);
        for (int length = guide->columns; length < n_quads; length *= 2) {
            gint16 *to = 2 * length < n_quads ? from + length + 2 : terms;

            repeat_ends(from, length);
            kernels->stretch(from, to, length);
            from = to;
        }
    }
}

/* Here a row is the pixels between the middles of two rows of cells: row - 1 and row. */
static void apply_rows(const NbGuide *guide, int first, int n, gconstpointer data)
{
    const Spread *spread = data;
    const int side = guide->side, n_quads = guide->columns * side / 2;
    const ptrdiff_t stride = 2 * (ptrdiff_t)n_quads, n_terms = NB_FIT_TERMS * (ptrdiff_t)n_quads;
    g_autofree gint16 *terms = g_new(gint16, 2 * n_terms), *scratch = g_new(gint16, stride);
    g_autofree guint8 *bytes = g_malloc(2 * stride);

    stretch_fits(guide, first - 1, scratch, terms + (first + 1) % 2 * n_terms);
    for (int row = first; row < first + n; row++) {
        gint16 *above = terms + (row + 1) % 2 * n_terms, *below = terms + row % 2 * n_terms;
        const int top = row * side - side / 2;

        stretch_fits(guide, row, scratch, below);
        for (int y = MAX(top, 0); y < MIN(top + side, guide->height); y += 2) {
            const guint8 *luma = guide->luma + y * stride;

            nb_kernels()->edges.apply(above, below, n_quads, (gint16)((y + 1 - top) * 32768 / side),
                                      luma, luma + stride, guide->chroma + y / 2 * stride, bytes,
                                      bytes + stride, n_quads);
            for (int i = 0; i < 2 && y + i < guide->height; i++)
                spread->take(y + i, bytes + i * stride, guide->width, spread->data);
        }
    }
}

void nb_guide_spread(const NbGuide *guide, const float *values, float gain, NbTakeRowFunc *take,
                     gconstpointer data)
{
    const Spread spread = {values, gain, take, data};

    nb_guide_for_rows(guide, guide->rows, 5, fit_rows, &spread);
    nb_guide_for_rows(guide, guide->rows + 1, guide->side * guide->side / 8.0, apply_rows, &spread);
}
