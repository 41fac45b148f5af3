/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a network down a panel. Each layer makes rows as the next asks for them, and keeps only
 * the last few, so that its map stays in the cache. It makes only what some strip depends on. */
#include "engine/cpu/network.h"

#include "compute/thread.h"
#include "engine/cpu/measure.h"
#include "kernels/kernels.h"

#include <string.h>

/* A layer's weights should serve this many positions each time that they are fetched. */
#define BATCH_POSITIONS 240
#define MOST_SPANS 64
/* Positions beside a ring's rows: for the repeated edge, and for what kernels overrun. */
#define ROOM_BEFORE (NB_CACHE_LINE / NB_GROUP)
#define ROOM_AFTER (2 * NB_SPAN_OVERRUN + 1)

/* An odd number of cache lines, so that a position's groups are spread over the cache's sets. */
static ptrdiff_t group_stride(int width)
{
    return (ptrdiff_t)(nb_ceil_div((ROOM_BEFORE + width + ROOM_AFTER) * NB_GROUP, NB_CACHE_LINE) |
                       1) *
           NB_CACHE_LINE;
}

static gsize ring_size(const NbRing *ring)
{
    return (gsize)ring->n_rows * ring->n_groups * ring->stride;
}

static void lay_out_maps(NbNetworkRun *run)
{
    const NbNetworkUse *use = run->use;
    const int unit = nb_kernels()->convolve_two_rows ? 2 : 1;
    gsize size = 0, mixed_size = 0;
    guint8 *memory;

    for (int i = use->n_layers; i >= 0; i--) {
        const NbRect rect = nb_map_rect(&run->panel.view, use->maps[i], run->panel.cells);
        const NbLayer *reader = &use->network->layers[i];
        NbMap *map = &run->maps[i];
        const int batch =
            nb_ceil_div(CLAMP(BATCH_POSITIONS / rect.width, 1, rect.height), unit) * unit;
        const int n_rows = i == use->n_layers
                               ? run->panel.tallest + batch
                               : (map[1].batch - 1) * reader->stride + reader->window;

        *map = (NbMap){{NULL, rect, n_rows, use->maps[i].n_groups, group_stride(rect.width)},
                       rect.y,
                       batch,
                       0};
        size += ring_size(&map->ring);
        if (i < use->n_layers && use->network->winograd[i])
            mixed_size = MAX(mixed_size,
                             ring_size(&map->ring) / n_rows * NB_MIXED_ROWS * (map[1].batch / 2));
    }
    memory = nb_scratch(NB_SCRATCH_MAPS, size + mixed_size + run->maps[0].ring.rect.width);
    for (int i = 0; i <= use->n_layers; i++) {
        run->maps[i].ring.start = memory + NB_CACHE_LINE;
        memory += ring_size(&run->maps[i].ring);
    }
    run->mixed = memory;
    run->marks = memory + mixed_size;
}

static void begin_panel(NbNetworkRun *run, const NbPlan *plan, const NbRow *row, const NbRow *last)
{
    const NbRect *input = &run->maps[0].ring.rect;

    run->picture = nb_plan_picture(plan, row);
    run->panel = nb_panel_begin(plan, row, run->use);
    while (row + run->panel.n_rows <= last && nb_panel_extend(&run->panel, run->use))
        continue;
    lay_out_maps(run);
    nb_look_init(&run->look, run->picture, &run->panel.view, input->x, input->width,
                 nb_scratch(NB_SCRATCH_LOOK, nb_look_size(&run->panel.view, input->width)));
    run->direct = nb_picture_planes(run->picture, &run->look.planes);
}

/* Marks the positions across a map that some strip depends on, in any of `n` rows. */
static void mark_rows(NbNetworkRun *run, int index, int y, int n)
{
    NbMap *map = &run->maps[index];

    memset(run->marks, 0, map->ring.rect.width);
    for (int i = map->first_row; i < run->panel.n_rows; i++) {
        const NbRect rect =
            nb_map_rect(&run->panel.view, run->use->maps[index], run->panel.rows[i].cells);

        if (rect.y >= y + n)
            break;
        if (rect.y + rect.height > y)
            memset(run->marks + (rect.x - map->ring.rect.x), 1, rect.width);
        else if (i == map->first_row)
            map->first_row++;
    }
}

/* Moves `span`, which starts empty at the row's left, on to the next marked positions. */
static gboolean next_span(const NbNetworkRun *run, const NbRing *ring, NbRect *span)
{
    const guint8 *from = run->marks + (span->x + span->width - ring->rect.x);
    const guint8 *end = run->marks + ring->rect.width, *start = memchr(from, 1, end - from);
    const guint8 *stop = start ? memchr(start, 0, end - start) : NULL;

    if (!start)
        return FALSE;
    span->x = ring->rect.x + (int)(start - run->marks);
    span->width = (int)((stop ? stop : end) - start);
    return TRUE;
}

static void look_at_rows(NbNetworkRun *run, int top, int bottom)
{
    const NbRing *ring = &run->maps[0].ring;

    for (int y = top; y < bottom; y++) {
        mark_rows(run, 0, y, 1);
        for (NbRect span = {ring->rect.x, y, 0, 1}; next_span(run, ring, &span);) {
            if (!run->direct)
                nb_unpack_to_scratch(run->picture, nb_view_reach(&run->panel.view, span),
                                     &run->look.planes);
            nb_kernels()->look(&run->look, ring, span.x, y, span.width);
        }
    }
}

/* Makes rows `n` at a time: singly, or in pairs. */
static void convolve_rows(NbNetworkRun *run, int index, int top, int bottom, int n)
{
    void (*convolve)(const NbConvolution *) =
        n == 2 ? nb_kernels()->convolve_two_rows : nb_kernels()->convolve;
    const NbNetwork *network = run->use->network;
    const NbLayer *layer = &network->layers[index - 1];
    const NbRing *in = &run->maps[index - 1].ring, *out = &run->maps[index].ring;
    const NbRing mixed = {run->mixed + NB_CACHE_LINE, in->rect, G_MAXINT, in->n_groups, in->stride};
    const int border = layer->window == 3, last_row = in->rect.y + in->rect.height - 1;
    NbSpan spans[MOST_SPANS];
    NbConvolution work = {
        layer, network->packed, network->winograd[index - 1], in->stride, out->stride, spans, 0};

    for (int y = top; y < bottom; y += n) {
        mark_rows(run, index, y, n);
        for (NbRect rect = {out->rect.x, y, 0, 1}; next_span(run, out, &rect);) {
            NbSpan *span = &spans[work.n_spans++];
            const int x = rect.x * layer->stride - border;

            span->n = rect.width;
            span->mixed = n == 2 ? nb_ring_at(&mixed, x, (y - top) / 2 * NB_MIXED_ROWS) : NULL;
            for (int row = 0; row < n; row++)
                span->out[row] = nb_ring_at(out, rect.x, y + row);
            for (int row = 0; row < layer->window + n - 1; row++)
                span->in[row] =
                    nb_ring_at(in, x, CLAMP(y * layer->stride + row - border, 0, last_row));
            if (work.n_spans == MOST_SPANS) {
                convolve(&work);
                work.n_spans = 0;
            }
        }
    }
    if (work.n_spans > 0)
        convolve(&work);
}

/* Only a ring at the edge of its map is read past its own. */
static void repeat_edges(const NbRing *ring, int top, int bottom)
{
    for (int y = top; y < bottom; y++) {
        guint8 *left = nb_ring_at(ring, ring->rect.x, y);

        for (int group = 0; group < ring->n_groups; group++, left += ring->stride) {
            guint8 *right = left + (ptrdiff_t)ring->rect.width * NB_GROUP;

            memcpy(left - NB_GROUP, left, NB_GROUP);
            memcpy(right, right - NB_GROUP, NB_GROUP);
        }
    }
}

/* Makes a map's rows up to `end`. It calls itself for each layer. */
static void make_rows(NbNetworkRun *run, int index, int end) // NOLINT(misc-no-recursion)
{
    const NbLayer *layers = run->use->network->layers;
    NbMap *map = &run->maps[index];

    end = MIN(end, map->ring.rect.y + map->ring.rect.height);
    for (int bottom; map->next < end; map->next = bottom) {
        bottom = MIN(map->next + map->batch, end);
        if (index == 0) {
            look_at_rows(run, map->next, bottom);
        } else {
            const int paired = run->use->network->winograd[index - 1]
                                   ? bottom - (bottom - map->next) % 2
                                   : map->next;

            make_rows(run, index - 1,
                      bottom * layers[index - 1].stride + (layers[index - 1].window == 3));
            convolve_rows(run, index, map->next, paired, 2);
            convolve_rows(run, index, paired, bottom, 1);
        }
        if (index < run->use->n_layers && layers[index].window == 3)
            repeat_edges(&map->ring, map->next, bottom);
    }
}

void nb_network_advance(NbNetworkRun *run, const NbNetworkUse *use, const NbPlan *plan,
                        const NbRow *row, const NbRow *last)
{
    const NbMap *cells = &run->maps[use->n_layers];

    run->use = use;
    if (run->panel.n_rows == 0 || row >= run->panel.rows + run->panel.n_rows)
        begin_panel(run, plan, row, last);
    while (cells->next < row->cells.y + row->cells.height)
        make_rows(run, use->n_layers, cells->next + cells->batch);
}

void nb_network_features(const NbNetworkRun *run, const NbRow *row, int first, int n,
                         float *features, ptrdiff_t stride)
{
    const NbNetworkUse *use = run->use;
    const NbStrip *strip = &row->strip;
    const NbView *view = &run->panel.view;
    const int side = use->maps[use->n_layers].side;
    const NbTaps down = nb_cell_taps(view->down, side, strip->rect.y, strip->rect.height);

    features += use->first_feature * stride;
    for (int done = 0; done < n; done += NB_POOLED_SAMPLES) {
        const int count = MIN(n - done, NB_POOLED_SAMPLES);
        NbTaps across[NB_POOLED_SAMPLES];

        for (int i = 0; i < count; i++) {
            const NbRect sample = nb_strip_slot(strip, strip->margin + first + done + i);

            across[i] = nb_cell_taps(view->across, side, sample.x, sample.width);
        }
        nb_kernels()->pool(&run->maps[use->n_layers].ring, across, count, down, features + done,
                           stride);
    }
}
