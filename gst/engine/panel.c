/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out what of a picture a network must see, and which strips can share that. */
#include "engine/panel.h"

static NbAxis picture_axis(int length, int step)
{
    const int n_pixels = (int)(((gint64)length * NB_STEP_ONE + step - 1) / step);

    return (NbAxis){0, length - 1, step, nb_ceil_div(n_pixels, 16) * 16};
}

static NbAxis sample_axis(int origin, int length, int size)
{
    return (NbAxis){origin, origin + length - 1, (int)((gint64)length * NB_STEP_ONE / size), size};
}

static NbView row_view(const NbRow *row, const NbPicture *picture, const NbNetworkUse *use)
{
    const NbRect rect = row->strip.rect;

    if (use->size)
        return (NbView){sample_axis(rect.x, rect.width, use->size),
                        sample_axis(rect.y, rect.height, use->size)};
    return (NbView){picture_axis(picture->width, use->step),
                    picture_axis(picture->height, use->step)};
}

NbRect nb_row_cells(const NbRow *row, const NbPicture *picture, const NbNetworkUse *use)
{
    const NbView view = row_view(row, picture, use);
    const NbStrip *strip = &row->strip;
    const int side = use->maps[use->n_layers].side;
    const NbRect first = nb_strip_slot(strip, strip->margin);
    const NbRect last = nb_strip_slot(strip, strip->margin + strip->n_samples - 1);
    const NbTaps down = nb_cell_taps(view.down, side, first.y, first.height);
    const int left = nb_cell_taps(view.across, side, first.x, first.width).first;
    const int right = nb_cell_taps(view.across, side, last.x, last.width).last;

    return (NbRect){left, down.first, right + 1 - left, down.last + 1 - down.first};
}

NbPanel nb_panel_begin(const NbPlan *plan, const NbRow *row, const NbNetworkUse *use)
{
    return (NbPanel){row, 1, row_view(row, nb_plan_picture(plan, row), use), row->cells,
                     row->cells.height};
}

gboolean nb_panel_extend(NbPanel *panel, const NbNetworkUse *use)
{
    const NbRow *row = panel->rows + panel->n_rows;
    const NbRect cells = row->cells, old = panel->cells;
    const int left = MIN(old.x, cells.x), bottom = old.y + old.height;
    /* Across a wider gap, no position serves both sides. */
    const int most_gap = 2 * use->maps[0].reach / use->maps[0].per_cell;

    if (use->size || row->picture != row[-1].picture || cells.y < row[-1].cells.y ||
        cells.y > bottom + most_gap)
        return FALSE;
    panel->cells = (NbRect){left, old.y, MAX(old.x + old.width, cells.x + cells.width) - left,
                            MAX(bottom, cells.y + cells.height) - old.y};
    panel->tallest = MAX(panel->tallest, cells.height);
    panel->n_rows++;
    return TRUE;
}

static void reach_along(NbAxis axis, int first, int n, int *origin, int *length)
{
    const int start = first * NB_INPUT_SIDE, end = (first + n) * NB_INPUT_SIDE;
    const int last =
        MAX(nb_pixel_taps(axis, 0, end - 1).last, 2 * nb_pixel_taps(axis, 1, end / 2 - 1).last + 1);

    *origin =
        MIN(nb_pixel_taps(axis, 0, start).first & ~1, 2 * nb_pixel_taps(axis, 1, start / 2).first);
    *length = MIN(last, axis.last) + 1 - *origin;
}

NbRect nb_view_reach(const NbView *view, NbRect positions)
{
    NbRect rect;

    reach_along(view->across, positions.x, positions.width, &rect.x, &rect.width);
    reach_along(view->down, positions.y, positions.height, &rect.y, &rect.height);
    return rect;
}
