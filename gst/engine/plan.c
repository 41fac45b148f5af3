/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts an input into strips of samples. */
#include "engine/plan.h"

#include "kernels/formulas/blocks.h"

#include <string.h>

/* Whole samples are cut into bands when they are too few to share out... */
#define FEW_SAMPLES 8
/* ...or when one is too large for the kernels' 32-bit sums. */
#define MOST_SAMPLE_PIXELS (1 << 20)
#define BAND_PIXELS (1 << 14)
#define LEAST_BAND_ROWS 32

void nb_plan_init(NbPlan *plan)
{
    *plan = (NbPlan){
        .pictures = g_array_new(FALSE, FALSE, sizeof(NbPicture)),
        .rows = g_array_new(FALSE, FALSE, sizeof(NbRow)),
    };
}

void nb_plan_clear(NbPlan *plan)
{
    g_array_unref(plan->pictures);
    g_array_unref(plan->rows);
}

gboolean nb_area_clip(NbRect *rect, int width, int height)
{
    const gint64 right = MIN((gint64)rect->x + rect->width, width);
    const gint64 bottom = MIN((gint64)rect->y + rect->height, height);
    const int x = MAX(rect->x, 0), y = MAX(rect->y, 0);

    if (right <= x || bottom <= y)
        return FALSE;
    *rect = (NbRect){x & ~1, y & ~1, (int)right - (x & ~1), (int)bottom - (y & ~1)};
    return TRUE;
}

static int tile_size(const NbInput *input, const NbRecipe *recipe)
{
    return (int)(input->tile_size ? input->tile_size : recipe->tile_size);
}

gsize nb_area_n_samples(const NbArea *area, const NbInput *input, const NbRecipe *recipe)
{
    const int tile = tile_size(input, recipe);

    if (recipe->scope == NB_SCOPE_WHOLE)
        return 1;
    return (gsize)nb_ceil_div(area->rect.width, tile) * nb_ceil_div(area->rect.height, tile);
}

gsize nb_input_n_samples(const NbInput *input, const NbRecipe *recipe)
{
    gsize total = 0;

    for (guint i = 0; i < input->n_areas; i++)
        total += nb_area_n_samples(&input->areas[i], input, recipe);
    return total;
}

static NbRow row_of(const NbArea *area, NbRect rect, int step, gsize first_sample)
{
    return (NbRow){
        .strip = {rect, step, nb_ceil_div(rect.width, step), .top = rect.y,
                  .bottom = rect.y + rect.height},
        .picture = area->picture,
        .first_sample = first_sample,
    };
}

static void add_whole(NbPlan *plan, const NbArea *area, int band_pixels)
{
    const NbRect rect = area->rect;
    const int band =
        plan->banded ? MAX(band_pixels / rect.width & ~7, LEAST_BAND_ROWS) : rect.height;
    NbRow row = row_of(area, rect, rect.width, plan->n_samples);

    if (area->wanted && !area->wanted[0])
        return;
    for (int top = rect.y; top < rect.y + rect.height; top += band) {
        row.strip.top = top;
        row.strip.bottom = MIN(top + band, rect.y + rect.height);
        g_array_append_val(plan->rows, row);
    }
}

/* A margin looks past the area's edge, so that a tile of a small example sees what it would see in
 * the whole frame. */
static void add_margin(const NbPlan *plan, const NbArea *area, NbRow *row)
{
    const NbPicture *picture = nb_plan_picture(plan, row);
    NbStrip *strip = &row->strip;
    const int left_in_area = area->rect.y + area->rect.height - strip->bottom;

    strip->margin = 1;
    strip->before = MIN(strip->step, strip->rect.x);
    strip->after = MIN(strip->step, picture->width - strip->rect.x - strip->rect.width);
    row->above = MIN(strip->step, strip->top);
    row->below = MIN(strip->step, left_in_area ? left_in_area : picture->height - strip->bottom);
}

/* Each run of wanted tiles is a strip. With a margin, the rest of its row is needed too. */
static void add_tiles(NbPlan *plan, const NbArea *area, int tile, int margin)
{
    const NbRect whole = area->rect;
    const guint8 *wanted = margin ? NULL : area->wanted;
    const int columns = nb_ceil_div(whole.width, tile);
    gsize index = 0;

    for (int y = 0; y < whole.height; y += tile, index += columns) {
        if (area->wanted && !memchr(area->wanted + index, 1, columns))
            continue;
        for (int first = 0, end; first < columns; first = end + 1) {
            end = wanted ? first : columns;
            while (end < columns && wanted[index + end])
                end++;
            if (end > first) {
                const NbRect rect = {whole.x + first * tile, whole.y + y,
                                     MIN(end * tile, whole.width) - first * tile,
                                     MIN(tile, whole.height - y)};
                NbRow row = row_of(area, rect, tile, plan->n_samples + index + first);

                if (margin)
                    add_margin(plan, area, &row);
                g_array_append_val(plan->rows, row);
            }
        }
    }
}

/* A network cannot run in bands. With one, they are used only where sums would overflow. */
static gboolean needs_bands(const NbInput *input, const NbRecipe *recipe,
                            const NbMeasuring *measuring)
{
    if (nb_recipe_network(recipe) && measuring->block_sums == 0)
        return FALSE;
    for (guint i = 0; i < input->n_areas; i++) {
        if (input->areas[i].rect.width * input->areas[i].rect.height > MOST_SAMPLE_PIXELS)
            return TRUE;
    }
    return input->n_areas < FEW_SAMPLES && !nb_recipe_network(recipe);
}

void nb_plan_make(NbPlan *plan, const NbInput *input, const NbRecipe *recipe,
                  const NbMeasuring *measuring)
{
    g_array_set_size(plan->pictures, 0);
    g_array_append_vals(plan->pictures, input->pictures, input->n_pictures);
    g_array_set_size(plan->rows, 0);
    plan->banded = recipe->scope == NB_SCOPE_WHOLE && needs_bands(input, recipe, measuring);
    plan->n_samples = 0;

    for (guint i = 0; i < input->n_areas; i++) {
        const NbArea *area = &input->areas[i];

        if (recipe->scope == NB_SCOPE_WHOLE)
            add_whole(plan, area, input->n_areas < FEW_SAMPLES ? BAND_PIXELS : MOST_SAMPLE_PIXELS);
        else
            add_tiles(plan, area, tile_size(input, recipe), measuring->margin);
        plan->n_samples += nb_area_n_samples(area, input, recipe);
    }
}

NbRow nb_row_part(const NbRow *row, int first, int n)
{
    NbRow part = *row;
    NbStrip *strip = &part.strip;

    strip->n_samples = CLAMP(strip->n_samples - first, 0, n);
    if (strip->n_samples > 0) {
        strip->rect.x += first * strip->step;
        strip->rect.width =
            MIN(strip->rect.width - first * strip->step, strip->n_samples * strip->step);
        part.first_sample += first;
    }
    return part;
}

NbRow nb_row_neighbour(const NbRow *row, int side)
{
    NbRow other = *row;
    NbStrip *strip = &other.strip;

    if (side != 0) {
        strip->rect.height = side < 0 ? row->above : row->below;
        strip->top = strip->rect.y = side < 0 ? strip->top - row->above : strip->bottom;
        strip->bottom = strip->top + strip->rect.height;
    }
    return other;
}

gboolean nb_row_follows(const NbRow *row, const NbRow *previous)
{
    const NbRect a = previous->strip.rect, b = row->strip.rect;

    return row->picture == previous->picture && a.x == b.x && a.width == b.width &&
           a.y + a.height == b.y && row->above == a.height && previous->below == b.height;
}

/* `mode` counts a whole block in the band where it starts. */
static int last_row_for_mode(const NbStrip *strip, int block_rows)
{
    const NbBand band = {strip->rect, strip->top, strip->bottom, 1, block_rows};
    const int last_block = ((strip->bottom - strip->rect.y) * block_rows - 1) / strip->rect.height;
    const NbRect block = nb_block(&band, last_block);

    return nb_mode_is_in_band(&band, block) ? block.y + block.height : 0;
}

NbRect nb_row_reach(const NbRow *row, const NbMeasuring *measuring)
{
    const NbStrip *strip = &row->strip;
    const gboolean has_mode = measuring->n_sums[NB_PASS_MODE] && strip->rect.height > 0;
    /* A band's last cell runs on past it, and a block's last cell may move up out of it. */
    const int end = MAX(strip->bottom + NB_CELL,
                        has_mode ? last_row_for_mode(strip, measuring->block_rows) : 0);
    NbRect rect = nb_rows_between(strip->rect, strip->top - NB_CELL, end);

    rect.x -= strip->before;
    rect.width += strip->before + strip->after;
    return rect;
}
