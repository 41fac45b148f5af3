/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares pictures as NV12, cell by cell. The area's grid of tiles goes on into its surroundings.
 *
 * Rectangles here count cells from the corner of the comparison's `rect`, unless they say tiles. */
#include "engine/changes.h"

#include "kernels/kernels.h"

#include <string.h>

/* A tile's features depend mostly on the nearest 1 / NEAR_PART of a network's reach. Tiles farther
 * from a change may wait a few frames, unless it is LARGE_CHANGE times the threshold. */
#define NEAR_PART 5
#define MOST_FRAMES_TO_WAIT 7
#define LARGE_CHANGE 16

struct NbBaseline {
    int n_frames_to_wait;
    _Alignas(16) guint8 bytes[]; /* Luma, chroma, and whether each of the area's tiles waits. */
};

typedef struct Search {
    const NbComparison *comparison;
    guint8 *luma, *chroma, *waiting; /* The baseline's. */
    ptrdiff_t stride;
    guint16 *differences[2]; /* Of luma and of chroma: [row][stride / NB_CELL]. */

    NbRect own;        /* The area's tiles, among all. */
    int columns, rows; /* Of all tiles. */
    int left, top;     /* The cells that the first tiles lack. */
    guint8 *renewed;   /* [row][column]: whether the baseline takes that tile. */
    guint8 *stale;
} Search;

static int whole_cells(int pixels)
{
    return nb_ceil_div(pixels, NB_CELL) * NB_CELL;
}

static void find_reach(NbComparison *comparison, const NbRecipe *recipe)
{
    const NbRect rect = comparison->area->rect;
    const int size = comparison->tile_width;
    NbNetworkUse use;

    comparison->near = comparison->reach = nb_recipe_measuring(recipe).margin * size;
    nb_recipe_use_network(recipe, &use);
    if (!use.network)
        return;
    const int cell = use.maps[use.n_layers].side * use.step / NB_STEP_ONE;
    /* An enlarged view interpolates from the next sample of chroma. */
    const int reach = use.maps[0].reach * use.maps[0].side * use.step / NB_STEP_ONE +
                      2 * (use.step < NB_STEP_ONE);
    /* A tile takes from each of the network's cells that it touches, and a small one from more. */
    const int overhang = ((size | rect.x | rect.y) % cell ? cell : 0) + MAX(cell - size, 0) / 2;

    comparison->reach = MAX(comparison->reach, whole_cells(overhang + reach));
    comparison->near = MAX(comparison->near, whole_cells(overhang / 2 + reach / NEAR_PART));
}

NbComparison nb_comparison_plan(const NbInput *input, guint area, const NbRecipe *recipe)
{
    const NbPicture *picture = &input->pictures[input->areas[area].picture];
    const NbRect rect = input->areas[area].rect;
    NbComparison plan = {picture, &input->areas[area], rect, whole_cells(rect.width),
                         .tile_height = whole_cells(rect.height)};

    if (recipe->scope == NB_SCOPE_WHOLE)
        return plan;
    plan.tile_width = plan.tile_height =
        (int)(input->tile_size ? input->tile_size : recipe->tile_size);
    find_reach(&plan, recipe);
    plan.rect.x -= MIN(plan.reach, whole_cells(rect.x));
    plan.rect.y -= MIN(plan.reach, whole_cells(rect.y));
    plan.rect.width = MIN(rect.x + rect.width + plan.reach, picture->width) - plan.rect.x;
    plan.rect.height = MIN(rect.y + rect.height + plan.reach, picture->height) - plan.rect.y;
    return plan;
}

static ptrdiff_t find_stride(const NbComparison *comparison)
{
    return (ptrdiff_t)nb_ceil_div(comparison->rect.width, NB_COMPARED_BYTES) * NB_COMPARED_BYTES;
}

static gsize find_chroma_size(const NbComparison *comparison)
{
    return (gsize)nb_ceil_div(comparison->rect.height, 2) * find_stride(comparison);
}

static gsize count_own_tiles(const NbComparison *comparison)
{
    return (gsize)nb_ceil_div(comparison->area->rect.width, comparison->tile_width) *
           nb_ceil_div(comparison->area->rect.height, comparison->tile_height);
}

gsize nb_comparison_baseline_size(const NbComparison *comparison)
{
    return sizeof(NbBaseline) + 3 * find_chroma_size(comparison) + count_own_tiles(comparison);
}

static NbRect clip(int left, int top, int right, int bottom, NbRect bounds)
{
    return nb_rect_intersect((NbRect){left, top, right - left, bottom - top}, bounds);
}

/* In the picture. */
static NbRect pixels_of(const Search *search, NbRect cells)
{
    const NbRect rect = search->comparison->rect;
    const int x = rect.x + cells.x * NB_CELL, y = rect.y + cells.y * NB_CELL;

    return clip(MAX(x, 0), MAX(y, 0), x + cells.width * NB_CELL, y + cells.height * NB_CELL, rect);
}

/* Of `n` tiles in a row. */
static NbRect cells_of(const Search *search, int column, int row, int n)
{
    const NbComparison *comparison = search->comparison;
    const int width = comparison->tile_width / NB_CELL, height = comparison->tile_height / NB_CELL;
    const int x = column * width - search->left, y = row * height - search->top;

    return clip(x, y, x + n * width, y + height,
                (NbRect){0, 0, nb_ceil_div(comparison->rect.width, NB_CELL),
                         nb_ceil_div(comparison->rect.height, NB_CELL)});
}

static void compare_cells(Search *search)
{
    const NbKernels *kernels = nb_kernels();
    const NbRect rect = search->comparison->rect;
    const ptrdiff_t stride = search->stride, n_cells = stride / NB_CELL;
    g_autofree guint8 *luma = g_malloc0_n(NB_CELL * 3 / 2, stride);
    guint8 *chroma = luma + NB_CELL * stride;

    for (int y = 0; y * NB_CELL < rect.height; y++) {
        const NbRect band = pixels_of(search, (NbRect){0, y, (int)n_cells, 1});
        const ptrdiff_t left = band.x - rect.x, top = band.y - rect.y;

        nb_unpack_rect(kernels, search->comparison->picture, band, luma + left, chroma + left,
                       stride);
        kernels->compare(luma, search->luma + top * stride, stride, band.height,
                         search->differences[0] + y * n_cells);
        kernels->compare(chroma, search->chroma + top / 2 * stride, stride,
                         nb_ceil_div(band.height, 2), search->differences[1] + y * n_cells);
    }
}

static gboolean has_changed(const Search *search, NbRect cells, double threshold)
{
    const NbRect pixels = pixels_of(search, cells);
    const ptrdiff_t n_cells = search->stride / NB_CELL;
    guint64 luma = 0, chroma = 0;

    for (int y = cells.y; y < cells.y + cells.height; y++) {
        for (int x = cells.x; x < cells.x + cells.width; x++) {
            luma += search->differences[0][y * n_cells + x];
            chroma += search->differences[1][y * n_cells + x];
        }
    }
    return (double)MAX(luma, 2 * chroma) >= threshold * pixels.width * pixels.height;
}

/* The bounds of the changed cells in a changed tile. There is always at least one. */
static NbRect find_changed_part(const Search *search, NbRect cells, double threshold)
{
    int left = cells.x + cells.width, top = cells.y + cells.height, right = 0, bottom = 0;

    for (int y = cells.y; y < cells.y + cells.height; y++) {
        for (int x = cells.x; x < cells.x + cells.width; x++) {
            if (!has_changed(search, (NbRect){x, y, 1, 1}, threshold))
                continue;
            left = MIN(left, x);
            top = MIN(top, y);
            right = MAX(right, x + 1);
            bottom = y + 1;
        }
    }
    return clip(left, top, right, bottom, cells);
}

/* Marks the area's tiles that lie within so many pixels of these cells. */
static void spread(const Search *search, NbRect cells, int pixels, guint8 *marks)
{
    const NbComparison *comparison = search->comparison;
    const int width = comparison->tile_width / NB_CELL, height = comparison->tile_height / NB_CELL;
    const int reach = pixels / NB_CELL;
    const int x = cells.x + search->left, y = cells.y + search->top;
    const NbRect own = search->own;
    const NbRect tiles =
        clip((x - reach) / width, (y - reach) / height, nb_ceil_div(x + cells.width + reach, width),
             nb_ceil_div(y + cells.height + reach, height), own);

    for (int row = tiles.y; row < tiles.y + tiles.height && tiles.width > 0; row++)
        memset(marks + (ptrdiff_t)(row - own.y) * own.width + (tiles.x - own.x), 1, tiles.width);
}

static void mark_changed_tiles(Search *search, double threshold)
{
    const NbComparison *comparison = search->comparison;

    for (int row = 0; row < search->rows; row++) {
        for (int column = 0; column < search->columns; column++) {
            const NbRect cells = cells_of(search, column, row, 1);

            if (!has_changed(search, cells, threshold))
                continue;
            search->renewed[row * search->columns + column] = TRUE;
            const NbRect part =
                comparison->reach ? find_changed_part(search, cells, threshold) : cells;
            const gboolean is_large = has_changed(search, cells, LARGE_CHANGE * threshold);

            spread(search, part, comparison->near, search->stale);
            spread(search, part, comparison->reach, is_large ? search->stale : search->waiting);
        }
    }
}

static void renew_baseline(Search *search)
{
    const guint8 *wanted = search->comparison->area->wanted;
    const NbRect own = search->own, rect = search->comparison->rect;

    for (int row = 0, i = 0; row < own.height; row++) {
        for (int column = 0; column < own.width; column++, i++) {
            search->waiting[i] &= !search->stale[i];
            search->stale[i] &= !wanted || wanted[i];
            search->renewed[(own.y + row) * search->columns + own.x + column] |= search->stale[i];
        }
    }
    for (int row = 0; row < search->rows; row++) {
        const guint8 *renewed = search->renewed + (ptrdiff_t)row * search->columns;

        for (int first = 0, end; first < search->columns; first = end + 1) {
            for (end = first; end < search->columns && renewed[end];)
                end++;
            if (end == first)
                continue;
            const NbRect pixels = pixels_of(search, cells_of(search, first, row, end - first));
            const ptrdiff_t x = pixels.x - rect.x, y = pixels.y - rect.y;

            nb_unpack_rect(nb_kernels(), search->comparison->picture, pixels,
                           search->luma + y * search->stride + x,
                           search->chroma + y / 2 * search->stride + x, search->stride);
        }
    }
}

static void lay_out_tiles(Search *search)
{
    const NbComparison *comparison = search->comparison;
    const NbRect area = comparison->area->rect, rect = comparison->rect;
    const int width = comparison->tile_width, height = comparison->tile_height;

    search->own =
        (NbRect){nb_ceil_div(area.x - rect.x, width), nb_ceil_div(area.y - rect.y, height),
                 nb_ceil_div(area.width, width), nb_ceil_div(area.height, height)};
    search->left = (search->own.x * width - (area.x - rect.x)) / NB_CELL;
    search->top = (search->own.y * height - (area.y - rect.y)) / NB_CELL;
    search->columns = nb_ceil_div(search->left * NB_CELL + rect.width, width);
    search->rows = nb_ceil_div(search->top * NB_CELL + rect.height, height);
}

/* Makes all waiting tiles stale in one frame, since neighbours share most of a network's work. */
static void catch_up(Search *search, NbBaseline *baseline)
{
    if (baseline->n_frames_to_wait > 0) {
        baseline->n_frames_to_wait--;
        return;
    }
    for (gsize i = 0, n = count_own_tiles(search->comparison); i < n; i++) {
        if (search->waiting[i] && !search->stale[i])
            baseline->n_frames_to_wait = MOST_FRAMES_TO_WAIT;
        search->stale[i] |= search->waiting[i];
    }
}

void nb_find_changes(const NbComparison *comparison, double threshold, NbBaseline *baseline,
                     gboolean is_new, guint8 *stale)
{
    const ptrdiff_t stride = find_stride(comparison);
    const gsize n_cells = stride / NB_CELL * nb_ceil_div(comparison->rect.height, NB_CELL);
    g_autofree guint16 *differences = g_new(guint16, 2 * n_cells);
    Search search = {
        .comparison = comparison,
        .luma = baseline->bytes,
        .chroma = baseline->bytes + 2 * find_chroma_size(comparison),
        .waiting = baseline->bytes + 3 * find_chroma_size(comparison),
        .stride = stride,
        .differences = {differences, differences + n_cells},
        .stale = stale,
    };

    lay_out_tiles(&search);
    const gsize n_tiles = (gsize)search.columns * search.rows;
    g_autofree guint8 *renewed = memset(g_malloc(n_tiles), is_new, n_tiles);

    search.renewed = renewed;
    memset(stale, is_new, count_own_tiles(comparison));
    if (!is_new) {
        compare_cells(&search);
        mark_changed_tiles(&search, threshold);
        catch_up(&search, baseline);
    }
    renew_baseline(&search);
}
