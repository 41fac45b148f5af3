/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds a strip to the kernels: in runs of like blocks where it can, else block by block. */
#include "engine/cpu/measure.h"

#include "compute/thread.h"
#include "kernels/kernels.h"

#include <string.h>

#define MOST_FETCHED_PIXELS (1 << 17) /* More might not stay in the cache. */
#define RUN_PIXELS (NB_RUN_CELLS * NB_CELL)
#define LEAST_RUN_PIXELS (NB_RUN_LEAST_CELLS * NB_CELL)

typedef struct Measurer {
    const NbKernels *kernels;
    const NbMeasuring *measuring;
    const NbPicture *picture;
    const NbStrip *strip;
    NbRect reach;
    int n_cell_sums;
    gboolean direct;
    NbPlanes planes;
    int readable;   /* The column up to which `planes` can be read. */
    int fetched_to; /* The column up to which the strip is in the cache. */
    NbCellRun run;
    _Alignas(64) int32_t run_sums[NB_DETAIL_SUMS][NB_RUN_CELLS];
} Measurer;

/* The kernels walk down columns, but memory is several times faster read in order. So a strip that
 * is one stretch of it is prefetched while the one above is measured, and any other is fetched
 * just before it is needed. The strip below a thread's last is another's, and is left alone. */
static void look_ahead(Measurer *m, NbTurn turn)
{
    const NbStrip *strip = m->strip;
    const gboolean one_stretch =
        m->direct && m->n_cell_sums > 0 && strip->rect.width > m->planes.strides[0] * 3 / 4;
    const gboolean prefetches = one_stretch && !turn.last && strip->bottom < m->picture->height;

    m->fetched_to = m->direct && (!one_stretch || turn.first || strip->top == 0) ? 0 : G_MAXINT;
    for (int plane = 0; plane < 3; plane++) {
        m->run.ahead[plane] =
            prefetches ? (uintptr_t)nb_pixel(&m->planes, plane, 0, strip->bottom >> (plane > 0))
                       : 0;
    }
}

/* Brings in the strip from column `x` on, as far as the cache holds it. It loads, because so many
 * prefetches at once would be dropped. */
static void fetch(Measurer *m, int x)
{
    const NbStrip *strip = m->strip;
    const int width = MIN(MOST_FETCHED_PIXELS / MAX(strip->bottom - strip->top, 1),
                          strip->rect.x + strip->rect.width - x);

    for (int plane = 0; plane < (m->planes.chroma_step == 1 ? 3 : 2); plane++) {
        const int shift = plane > 0,
                  n_bytes = (width >> shift) * (shift ? m->planes.chroma_step : 1);

        for (int y = strip->top >> shift; y < strip->bottom >> shift; y++) {
            const volatile guint8 *row = nb_pixel(&m->planes, plane, x >> shift, y);

            for (int i = 0; i < n_bytes - 1; i += NB_CACHE_LINE)
                (void)row[i];
        }
    }
    m->fetched_to = x + width;
}

static void measurer_init(Measurer *m, const NbMeasuring *measuring, const NbPicture *picture,
                          const NbRow *row, NbTurn turn)
{
    m->kernels = nb_kernels();
    m->measuring = measuring;
    m->picture = picture;
    m->strip = &row->strip;
    m->reach = nb_row_reach(row, measuring);
    m->n_cell_sums = measuring->cell_sums;
    m->direct = nb_picture_planes(picture, &m->planes);
    m->readable = picture->width;
    look_ahead(m, turn);
}

/* NV12 in this thread's scratch that stands for `rect`, with room for a run to read past it. */
static guint8 *borrow_planes(NbScratch which, NbRect rect, NbPlanes *planes, guint8 **chroma)
{
    const nb_long stride =
        (rect.width + 2 * LEAST_RUN_PIXELS - 1) / LEAST_RUN_PIXELS * (nb_long)LEAST_RUN_PIXELS;
    const nb_long n_rows = rect.height + rect.height % 2;
    const nb_long chroma_at = (n_rows - rect.y / 2) * stride - rect.x;
    guint8 *luma = nb_scratch(which, stride * n_rows * 3 / 2);

    *planes = (NbPlanes){
        .base = {luma, luma, luma},
        .at = {-rect.y * stride - rect.x, chroma_at, chroma_at + 1},
        .strides = {stride, stride, stride},
        .chroma_step = 2,
    };
    *chroma = luma + n_rows * stride;
    return luma;
}

void nb_unpack_to_scratch(const NbPicture *picture, NbRect rect, NbPlanes *planes)
{
    guint8 *chroma, *luma = borrow_planes(NB_SCRATCH_PIXELS, rect, planes, &chroma);

    nb_unpack_rect(nb_kernels(), picture, rect, luma, chroma, planes->strides[0]);
}

/* Makes `planes` hold these columns of the strip. */
static void view(Measurer *m, int x, int width)
{
    /* The tile beside an area of odd width starts on an odd column. */
    const NbRect rect = {x & ~1, m->reach.y & ~1, width + x % 2, m->reach.height + m->reach.y % 2};

    if (m->direct) {
        if (x + width > m->fetched_to)
            fetch(m, MAX(x, m->fetched_to));
        return;
    }
    nb_unpack_to_scratch(m->picture, rect, &m->planes);
    m->readable = x + width + LEAST_RUN_PIXELS - 1;
}

static void run_cells(Measurer *m, const NbPlanes *planes, NbRect block, int n_blocks)
{
    m->run.x = block.x;
    m->run.y = block.y;
    m->run.height = block.height;
    m->run.n_blocks = n_blocks;
    m->run.block_cells = block.width / NB_CELL;
    m->kernels->cells[m->measuring->n_sums[NB_PASS_DETAIL] ? NB_PASS_DETAIL : NB_PASS_TEXTURE](
        planes, &m->run, m->run_sums);
}

/* Adds a rectangle of a block's cells, at most a run each way, that is counted in cells. */
static void add_cells(Measurer *m, NbRect block, NbRect cells, gint64 *sums)
{
    const int x = block.x + nb_cell_offset(cells.x, block.width);
    const int top = nb_cell_offset(cells.y, block.height);
    NbRect rect = {x, block.y + top, cells.width * NB_CELL,
                   MIN(cells.height * NB_CELL, block.height - top)};
    NbPlanes gathered;

    if (block.width >= NB_CELL && block.height >= NB_CELL && x + LEAST_RUN_PIXELS <= m->readable) {
        run_cells(m, &m->planes, rect, 1);
    } else {
        guint8 *luma, *chroma;

        rect = (NbRect){0, 0, rect.width, cells.height * NB_CELL};
        luma = borrow_planes(NB_SCRATCH_CELLS, rect, &gathered, &chroma);
        for (int row = 0; row < cells.height; row++) {
            const nb_long stride = gathered.strides[0], offset = stride * row * NB_CELL;

            nb_gather_cells(&m->planes, block, cells.x, cells.width, cells.y + row, luma + offset,
                            chroma + offset / 2, stride);
        }
        run_cells(m, &gathered, rect, 1);
    }
    for (int i = 0; i < m->n_cell_sums; i++)
        sums[i] = nb_combine(i, m->n_cell_sums, sums[i], m->run_sums[i][0]);
}

static void add_block_cells(Measurer *m, const NbBand *band, NbRect block, gint64 *sums)
{
    const int end_row = nb_cell_rows_above(block, band->bottom), n_regular = block.width / NB_CELL;

    for (int row = nb_cell_rows_above(block, band->top); row < end_row; row += NB_RUN_CELLS) {
        const int n_rows = MIN(NB_RUN_CELLS, end_row - row);

        for (int column = 0; column < n_regular; column += NB_RUN_CELLS)
            add_cells(m, block,
                      (NbRect){column, row, MIN(NB_RUN_CELLS, n_regular - column), n_rows}, sums);
        if (block.width % NB_CELL)
            add_cells(m, block, (NbRect){n_regular, row, 1, n_rows}, sums);
    }
}

static NbBand slot_band(const Measurer *m, int slot)
{
    return nb_slot_band(m->strip, slot, m->measuring->block_columns, m->measuring->block_rows);
}

/* Fills one block's sums, from `first_pass` on. */
static void measure_block(Measurer *m, const NbBand *band, int block, NbPass first_pass,
                          gint64 *sums)
{
    const NbMeasuring *measuring = m->measuring;

    memset(sums, 0, measuring->block_sums * sizeof *sums);
    if (band->sample.width == 0 || band->sample.height == 0)
        return;
    for (NbPass pass = first_pass; pass < NB_N_PASSES; pass++) {
        if (!measuring->n_sums[pass])
            continue;
        if (m->kernels->cells[pass])
            add_block_cells(m, band, nb_block(band, block), sums);
        else
            m->kernels->block[pass](&m->planes, band, block, sums + measuring->first_sum[pass]);
    }
}

static void measure_slot(Measurer *m, int slot, NbPass first_pass, float *sums, gsize stride)
{
    const NbBand band = slot_band(m, slot);
    const int n_sums = m->measuring->block_sums, first = m->measuring->first_sum[first_pass];
    gint64 totals[NB_MAX_BLOCK_SUMS];

    for (int block = 0; block < band.block_columns * band.block_rows && first < n_sums; block++) {
        measure_block(m, &band, block, first_pass, totals);
        for (int i = first; i < n_sums; i++)
            sums[(block * n_sums + i) * stride + slot] = (float)totals[i];
    }
}

/* The cells of `n` like slots. Whole vectors are stored, so later slots are spoiled. */
static void measure_run(Measurer *m, int slot, int n, float *sums, gsize stride)
{
    const NbBand band = slot_band(m, slot);
    const int columns = band.block_columns;
    const gsize block_stride = m->measuring->block_sums * stride;

    for (int block = 0; block < columns * band.block_rows; block += columns) {
        float *to = sums + block * block_stride + slot;

        run_cells(m, &m->planes, nb_block(&band, block), n * columns);
        if (columns == 1) {
            m->kernels->to_floats(m->run_sums, m->n_cell_sums, n, to, (ptrdiff_t)stride);
            continue;
        }
        for (int i = 0; i < m->n_cell_sums; i++) {
            for (int j = 0; j < n * columns; j++)
                to[j % columns * block_stride + i * stride + j / columns] =
                    (float)m->run_sums[i][j];
        }
    }
}

/* How many slots from `slot` on have its width and fit one run; at least 1. */
static int count_like_slots(const NbStrip *strip, int slot)
{
    const int index = slot - strip->margin, n_full = strip->rect.width / strip->step;

    return index < 0 || index >= n_full ? 1 : CLAMP(RUN_PIXELS / strip->step, 1, n_full - index);
}

static gboolean is_regular(const Measurer *m, NbRect sample)
{
    const NbMeasuring *measuring = m->measuring;

    return m->n_cell_sums > 0 && sample.width > 0 && sample.width <= RUN_PIXELS &&
           sample.width % (measuring->block_columns * NB_CELL) == 0 &&
           sample.height >= measuring->block_rows * NB_CELL &&
           sample.height <= measuring->block_rows * RUN_PIXELS &&
           sample.x + LEAST_RUN_PIXELS <= m->readable;
}

void nb_measure_row(const NbMeasuring *measuring, const NbPicture *picture, const NbRow *row,
                    NbTurn turn, float *sums, gsize stride)
{
    Measurer m;

    if (measuring->block_sums == 0)
        return;
    measurer_init(&m, measuring, picture, row, turn);
    for (int slot = 0, n; slot < nb_strip_slots(m.strip); slot += n) {
        const NbRect sample = nb_strip_slot(m.strip, slot);
        NbPass first_pass = 0;

        n = count_like_slots(m.strip, slot);
        if (sample.width > 0 && sample.height > 0)
            view(&m, sample.x, n * sample.width);
        if (is_regular(&m, sample)) {
            measure_run(&m, slot, n, sums, stride);
            first_pass = NB_PASS_DETAIL + 1;
        }
        for (int i = 0; i < n && measuring->first_sum[first_pass] < measuring->block_sums; i++)
            measure_slot(&m, slot + i, first_pass, sums, stride);
    }
}

void nb_measure_band(const NbMeasuring *measuring, const NbPicture *picture, const NbRow *row,
                     NbTurn turn, gint64 *sums)
{
    Measurer m;
    NbBand band;

    measurer_init(&m, measuring, picture, row, turn);
    band = slot_band(&m, 0);
    view(&m, band.sample.x, band.sample.width);
    for (int block = 0; block < band.block_columns * band.block_rows; block++)
        measure_block(&m, &band, block, 0, sums + (gsize)block * measuring->block_sums);
}
