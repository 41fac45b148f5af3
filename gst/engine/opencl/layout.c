/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out which rows of which pictures a batch needs, and where its sums and samples go. */
#include "engine/opencl/layout.h"

#include "engine/panel.h"

/* Unless one item is larger, these keep every buffer under the 128 MiB that any device can allocate
 * at once. */
#define MOST_PIXELS (8 << 20)
#define MOST_TABLE_BYTES (64 << 20)
#define MOST_ITEMS 8192

void nb_cl_layout_init(NbClLayout *layout)
{
    layout->pictures = g_array_new(FALSE, FALSE, sizeof(NbClPicture));
    layout->rows = g_array_new(FALSE, FALSE, sizeof(NbClRow));
    layout->panels = g_array_new(FALSE, FALSE, sizeof(NbClPanel));
    layout->pieces = g_array_new(FALSE, FALSE, sizeof(NbClPiece));
}

void nb_cl_layout_clear(NbClLayout *layout)
{
    g_array_unref(layout->pictures);
    g_array_unref(layout->rows);
    g_array_unref(layout->panels);
    g_array_unref(layout->pieces);
}

static gsize bytes_per_sample(const NbTask *task)
{
    const NbScoring *scoring = task->model ? task->model->scoring : NULL;
    const gsize sheet =
        scoring ? scoring->n_rows + scoring->n_features : task->measuring.n_features;

    return MAX(sheet * sizeof(float),
               task->kind == NB_TASK_VECTORS ? 0 : nb_task_n_sums(task) * sizeof(gint64));
}

/* A picture is sent from its topmost strip to its lowest, at its full width. */
typedef struct Extent {
    const NbPicture *picture;
    int top, bottom;
    gsize n_pixels;
} Extent;

static void extend(Extent *extent, const NbPlan *plan, const NbRow *row)
{
    int n_rows;

    if (extent->picture != nb_plan_picture(plan, row))
        *extent =
            (Extent){nb_plan_picture(plan, row), row->strip.top, row->strip.top, extent->n_pixels};
    n_rows = extent->bottom - extent->top;
    extent->top = MIN(extent->top, row->strip.top);
    extent->bottom = MAX(extent->bottom, row->strip.bottom);
    extent->n_pixels += (gsize)extent->picture->width * (extent->bottom - extent->top - n_rows);
}

/* NULL if the device is not to run one. */
static const NbNetworkUse *network_of(const NbTask *task)
{
    return task->kind == NB_TASK_SAMPLES && task->network.network ? &task->network : NULL;
}

/* Of the panel's largest map. */
static gsize map_bytes(const NbPanel *panel, const NbNetworkUse *use)
{
    gsize most = 0;

    for (int i = 0; i <= use->n_layers; i++) {
        const NbRect rect = nb_map_rect(&panel->view, use->maps[i], panel->cells);

        most = MAX(most, (gsize)rect.width * rect.height * use->maps[i].n_groups * NB_GROUP);
    }
    return most;
}

/* The panels of the rows so far. */
typedef struct Panels {
    NbPanel last;
    gsize bytes_before;
} Panels;

/* Gives the bytes of all their maps. */
static gsize add_to_panels(Panels *panels, const NbTask *task, guint item)
{
    const NbNetworkUse *use = &task->network;

    if (panels->last.n_rows == 0 || !nb_panel_extend(&panels->last, use)) {
        panels->bytes_before += panels->last.n_rows ? map_bytes(&panels->last, use) : 0;
        panels->last = nb_panel_begin(&task->plan, nb_plan_item(&task->plan, item), use);
    }
    return panels->bytes_before + map_bytes(&panels->last, use);
}

static void choose_items(NbClLayout *layout, const NbTask *task, NbRange range, double most_work)
{
    const gsize most_samples = MOST_TABLE_BYTES / bytes_per_sample(task);
    gsize n_samples = 0;
    Extent extent = {0};
    Panels panels = {0};

    layout->items = (NbRange){range.first, 0};
    while (layout->items.count < MIN(range.count, MOST_ITEMS) &&
           nb_range_work(task->job.work, layout->items) < most_work) {
        const guint item = range.first + layout->items.count;
        const gsize maps = network_of(task) ? add_to_panels(&panels, task, item) : 0;
        gsize first_sample;

        n_samples += nb_task_item_samples(task, item, &first_sample);
        if (task->kind != NB_TASK_VECTORS)
            extend(&extent, &task->plan, nb_plan_item(&task->plan, item));
        if (layout->items.count > 0 &&
            (n_samples > most_samples || extent.n_pixels > MOST_PIXELS || maps > MOST_TABLE_BYTES))
            break;
        layout->items.count++;
        layout->n_samples = (int)n_samples;
    }
}

static NbClPicture *last_picture(NbClLayout *layout)
{
    return &g_array_index(layout->pictures, NbClPicture, layout->pictures->len - 1);
}

static void open_picture(NbClLayout *layout, const NbPicture *source)
{
    const NbClPicture picture = {
        .packing = *nb_format_packing(source->format),
        .colour = nb_picture_correction(source),
        .width = source->width,
        .height = source->height,
        .top = source->height,
    };

    g_array_append_val(layout->pictures, picture);
}

static void add_piece(NbClLayout *layout, const NbPicture *source, int plane)
{
    const NbClPicture *picture = last_picture(layout);
    const NbPacking *packing = &picture->packing;
    const int shift = plane > 0 ? packing->y_shift : 0;
    NbClPiece piece = {
        .stride = source->strides[plane],
        .first_row = picture->top >> shift,
        .picture = layout->pictures->len - 1,
        .plane = plane,
    };

    for (int c = 0; c < 3; c++) {
        const gsize last = (source->width - 1) >> (c > 0 ? packing->x_shift : 0);
        const gsize end =
            packing->offsets[c] + last * packing->steps[c] + (packing->spare_bits ? 2 : 1);

        if (packing->planes[c] == plane)
            piece.row_bytes = MAX(piece.row_bytes, end);
    }
    if (piece.row_bytes == 0)
        return;
    piece.n_rows = ((picture->bottom - 1) >> shift) + 1 - piece.first_row;
    piece.start = source->planes[plane] + piece.first_row * piece.stride;
    g_array_append_val(layout->pieces, piece);
}

/* Once the rows that the last picture needs are known. */
static void close_picture(NbClLayout *layout, const NbPicture *source)
{
    NbClPicture *picture = last_picture(layout);
    const nb_long stride = picture->width + picture->width % 2;
    nb_long n_rows;

    picture->top &= ~1;
    picture->bottom = MIN(picture->bottom + picture->bottom % 2, picture->height);
    for (int plane = 0; plane < 3; plane++)
        add_piece(layout, source, plane);
    if (nb_format_is_direct(source->format))
        return;
    n_rows = picture->bottom + picture->bottom % 2 - picture->top;
    picture->unpacked_stride = stride;
    picture->luma_at = (nb_long)layout->unpacked_bytes - picture->top * stride;
    picture->chroma_at = (nb_long)layout->unpacked_bytes + (n_rows - picture->top / 2) * stride;
    layout->unpacked_bytes += stride * n_rows * 3 / 2;
    layout->most_quads = MAX(layout->most_quads, (int)(stride * n_rows / 4));
}

static void add_row(NbClLayout *layout, const NbRow *source)
{
    const NbMeasuring *recipe = &layout->params.recipe;
    const NbStrip *strip = &source->strip;
    const NbClRow row = {*strip, (int)layout->pictures->len - 1, layout->params.n_slots, -1, 0};
    const NbRect reach = nb_row_reach(source, recipe);
    const int block_height =
        MIN(nb_ceil_div(strip->rect.height, recipe->block_rows), strip->bottom - strip->top);
    NbClPicture *picture = last_picture(layout);

    picture->top = MIN(picture->top, reach.y);
    picture->bottom = MAX(picture->bottom, reach.y + reach.height);
    layout->params.n_slots += nb_strip_slots(strip);
    layout->most_slots = MAX(layout->most_slots, nb_strip_slots(strip));
    layout->most_block_pixels = MAX(layout->most_block_pixels,
                                    nb_ceil_div(strip->step, recipe->block_columns) * block_height);
    g_array_append_val(layout->rows, row);
}

/* Adds the panel that starts at `row`, and gives the row after it. */
static const NbRow *add_panel(NbClLayout *layout, const NbTask *task, const NbRow *row,
                              const NbRow *last)
{
    const NbNetworkUse *use = &task->network;
    NbPanel panel = nb_panel_begin(&task->plan, row, use);
    NbClPicture *picture = last_picture(layout);

    while (row + panel.n_rows <= last && nb_panel_extend(&panel, use))
        continue;
    const NbRect reach =
        nb_view_reach(&panel.view, nb_map_rect(&panel.view, use->maps[0], panel.cells));
    const NbClPanel added = {panel.view, panel.cells,
                             nb_input_colour(nb_plan_picture(&task->plan, row)),
                             (int)layout->pictures->len - 1, (int)(layout->map_bytes / NB_GROUP)};

    g_array_append_val(layout->panels, added);
    layout->map_bytes += map_bytes(&panel, use);
    picture->top = MIN(picture->top, reach.y);
    picture->bottom = MAX(picture->bottom, reach.y + reach.height);
    for (int i = 0; i <= use->n_layers; i++) {
        const NbRect rect = nb_map_rect(&panel.view, use->maps[i], panel.cells);

        layout->most_positions[i] = MAX(layout->most_positions[i], rect.width * rect.height);
    }
    return row + panel.n_rows;
}

/* With a margin, a row lies between its neighbours, which it shares with the rows that it can. */
static void add_rows(NbClLayout *layout, const NbTask *task)
{
    const NbPlan *plan = &task->plan;
    const NbRow *first = nb_plan_item(plan, layout->items.first);
    const NbRow *last = first + layout->items.count - 1;
    const NbRow *next_panel = network_of(task) ? first : NULL;
    int column = 0;

    for (const NbRow *row = first; row <= last; column += row++->strip.n_samples) {
        const int margin = row->strip.margin;
        const gboolean shares = margin && row > first && nb_row_follows(row, row - 1);

        if (row == first || row->picture != row[-1].picture)
            open_picture(layout, nb_plan_picture(plan, row));
        if (row == next_panel)
            next_panel = add_panel(layout, task, row, last);
        for (int side = shares ? 1 : -margin; side <= margin; side++) {
            const NbRow neighbour = nb_row_neighbour(row, side);

            add_row(layout, &neighbour);
        }
        NbClRow *own = &g_array_index(layout->rows, NbClRow, layout->rows->len - 1 - margin);

        own->first_column = column;
        own->panel = (int)layout->panels->len - 1;
        if (row == last || row->picture != row[1].picture)
            close_picture(layout, nb_plan_picture(plan, row));
    }
}

void nb_cl_layout_make(NbClLayout *layout, const NbTask *task, NbRange range, double most_work)
{
    *layout = (NbClLayout){
        .params = {.recipe = task->measuring,
                   .feature_row = task->model ? task->model->scoring->n_rows : 0},
        .pictures = g_array_set_size(layout->pictures, 0),
        .rows = g_array_set_size(layout->rows, 0),
        .panels = g_array_set_size(layout->panels, 0),
        .pieces = g_array_set_size(layout->pieces, 0),
    };
    choose_items(layout, task, range, most_work);
    /* An odd number of units, so that a column is spread over a cache's sets. */
    layout->params.n_columns =
        (nb_ceil_div(layout->n_samples, NB_CL_COLUMN_UNIT) | 1) * NB_CL_COLUMN_UNIT;
    if (task->kind != NB_TASK_VECTORS)
        add_rows(layout, task);
    layout->params.rows_at = (int)(layout->pictures->len * sizeof(NbClPicture));
    layout->params.panels_at = layout->params.rows_at + (int)(layout->rows->len * sizeof(NbClRow));
}

void nb_cl_layout_place_pictures(NbClLayout *layout)
{
    for (guint i = 0; i < layout->pieces->len; i++) {
        const NbClPiece *piece = &g_array_index(layout->pieces, NbClPiece, i);
        NbClPicture *picture = &g_array_index(layout->pictures, NbClPicture, piece->picture);

        for (int c = 0; c < 3; c++) {
            if (picture->packing.planes[c] == piece->plane) {
                picture->at[c] =
                    piece->to - piece->first_row * piece->to_stride + picture->packing.offsets[c];
                picture->strides[c] = piece->to_stride;
            }
        }
    }
}
