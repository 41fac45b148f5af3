/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that has words on it: the legend, tags on regions, and the bar of help. */
#include "elements/overlay/panels.h"

#include <math.h>
#include <string.h>

/* On a narrower picture, the legend and the help would hide too much. */
#define LEAST_WIDTH 256

#define PANEL 0xd0111419
#define RAISED 0x38ffffff
#define TRACK 0x28ffffff
#define BRIGHT 0xfff6f7f9
#define DIM 0xffb4bbc6
#define DARK 0xff0d0f13

/* A part of the text's size. Even, so that it falls on chroma samples. */
static int ems(const NbPage *page, double part)
{
    return 2 * MAX((int)lround(page->em * part / 2), 1);
}

int nb_page_em(NbRect view)
{
    return CLAMP(6 + MIN(view.height, view.width * 3 / 4) / 68, 10, 128);
}

static NbArgb legible_on(guint32 rgb)
{
    return 3 * (rgb >> 16 & 0xff) + 6 * (rgb >> 8 & 0xff) + (rgb & 0xff) > 1350 ? DARK : BRIGHT;
}

static const NbSprite *words(const NbPage *page, const char *text, NbArgb colour)
{
    return nb_sprites_text(page->sprites, text,
                           (NbTextStyle){page->em, page->view.width - ems(page, 3), colour, FALSE});
}

static const NbSprite *key_name(const NbPage *page, const char *text, NbArgb colour)
{
    return nb_sprites_text(page->sprites, text,
                           (NbTextStyle){page->em * 5 / 6, page->view.width, colour, TRUE});
}

static void draw_box(const NbPage *page, NbRect rect, double rounding, int line, NbArgb colour)
{
    int radius = (int)lround(page->em * rounding);

    nb_canvas_stamp(page->canvas,
                    nb_sprites_box(page->sprites, rect.width, rect.height, radius, line, colour),
                    rect.x, rect.y);
}

static void stamp_centred(const NbPage *page, const NbSprite *sprite, NbRect rect)
{
    nb_canvas_stamp(page->canvas, sprite, rect.x + (rect.width - sprite->width + 2) / 2,
                    rect.y + (rect.height - sprite->height) / 2);
}

/* Keeps the order, so that rows do not swap places from frame to frame. */
static void keep_largest(NbLegendRow *rows, guint n_rows, guint n_kept)
{
    for (; n_rows > n_kept; n_rows--) {
        guint least = n_rows - 1;

        for (guint i = n_rows - 1; i-- > 0;) {
            if (rows[least].chosen || (!rows[i].chosen && rows[i].share < rows[least].share))
                least = i;
        }
        memmove(&rows[least], &rows[least + 1], (n_rows - 1 - least) * sizeof *rows);
    }
}

static const NbSprite *row_name(const NbPage *page, const NbLegendRow *row)
{
    int room = MIN(14 * page->em, page->view.width / 4);

    return nb_sprites_text(page->sprites, row->name, (NbTextStyle){page->em, room, BRIGHT, FALSE});
}

static const NbSprite *percentage(const NbPage *page, double share)
{
    char text[8] = "<1%";

    if (share == 0 || share >= 0.005)
        g_snprintf(text, sizeof text, "%d%%", (int)lround(share * 100));
    return words(page, text, DIM);
}

static void draw_row(const NbPage *page, const NbLegendRow *row, NbRect rect)
{
    const int gap = ems(page, 0.5), side = ems(page, 1.3), bar = ems(page, 0.1);
    const int text_height = nb_text_height(page->em), right = rect.x + rect.width - gap;
    const NbRect swatch = {rect.x + gap, rect.y + GST_ROUND_DOWN_2((rect.height - side) / 2), side,
                           side};
    const int left = swatch.x + side + gap;
    const int top = rect.y + GST_ROUND_DOWN_2((rect.height - text_height - bar) / 2);

    if (row->chosen)
        draw_box(page, rect, 0.4, 0, RAISED);
    draw_box(page, swatch, 0.25, row->hollow ? 2 : 0, nb_argb(row->rgb, row->hollow ? 0.6 : 1));
    if (row->digit)
        stamp_centred(page, key_name(page, (char[]){row->digit, 0}, legible_on(row->rgb)), swatch);
    nb_canvas_stamp(page->canvas, row_name(page, row), left, top);
    if (row->share < 0)
        return;

    const NbSprite *share = percentage(page, row->share);
    NbRect track = {left, top + text_height, right - left, bar};

    nb_canvas_stamp(page->canvas, share, right - share->width, top);
    nb_canvas_fill(page->canvas, track, TRACK);
    track.width = (int)lround(track.width * row->share);
    nb_canvas_fill(page->canvas, track, nb_argb(row->rgb, 1));
}

void nb_draw_legend(const NbPage *page, NbLegendRow *rows, guint n_rows)
{
    const int margin = ems(page, 0.7), padding = ems(page, 0.3);
    const int pitch = nb_text_height(page->em) + ems(page, 0.4);
    const guint n_shown = MIN(n_rows, (guint)(page->view.height * 2 / 3 / pitch));
    int widest = 0;

    if (n_shown == 0 || page->view.width < LEAST_WIDTH)
        return;
    keep_largest(rows, n_rows, n_shown);
    for (guint i = 0; i < n_shown; i++)
        widest = MAX(widest, row_name(page, &rows[i])->width);

    NbRect row = {GST_ROUND_UP_2(page->view.x) + margin + padding,
                  GST_ROUND_UP_2(page->view.y) + margin + padding,
                  widest + percentage(page, 1)->width + ems(page, 3.2), pitch};
    NbRect panel = {row.x - padding, row.y - padding, row.width + 2 * padding,
                    (int)n_shown * pitch + 2 * padding};

    draw_box(page, panel, 0.6, 0, PANEL);
    for (guint i = 0; i < n_shown; i++, row.y += pitch)
        draw_row(page, &rows[i], row);
}

void nb_draw_tag(const NbPage *page, int x, int y, const char *text, guint32 rgb)
{
    const NbRect *view = &page->view;
    const NbTextStyle style = {page->em * 9 / 10, MIN(24 * page->em, view->width - page->em),
                               legible_on(rgb), FALSE};
    const NbSprite *sprite = nb_sprites_text(page->sprites, text, style);
    const int padding = ems(page, 0.3), width = sprite->width + 2 * padding;

    x = GST_ROUND_UP_2(MAX(MIN(x, view->x + view->width - width), view->x));
    y = GST_ROUND_UP_2(MAX(y - sprite->height, view->y));
    nb_canvas_fill(page->canvas, (NbRect){x, y, width, sprite->height}, nb_argb(rgb, 0.92));
    nb_canvas_stamp(page->canvas, sprite, x + padding, y);
}

static int key_width(const NbPage *page, const NbHint *hint)
{
    return key_name(page, hint->keys, BRIGHT)->width + ems(page, 0.7);
}

static int hint_width(const NbPage *page, const NbHint *hint)
{
    return key_width(page, hint) + words(page, hint->action, DIM)->width + ems(page, 1.2);
}

/* Draws a centred panel that stands on `bottom`, and returns the place for a line of text. */
static NbRect draw_strip(const NbPage *page, int width, int *bottom)
{
    const int padding = ems(page, 0.3), side = ems(page, 0.6), height = nb_text_height(page->em);
    NbRect line = {GST_ROUND_DOWN_2(page->view.x + (page->view.width - width) / 2),
                   *bottom - padding - height, width, height};

    draw_box(page,
             (NbRect){line.x - side, line.y - padding, width + 2 * side, height + 2 * padding}, 0.6,
             0, PANEL);
    *bottom = line.y - 2 * padding;
    return line;
}

/* Draws as many of the last hints as fit on a line, and returns how many are left. */
static guint draw_last_hints(const NbPage *page, const NbHint *hints, guint n_hints, int *bottom)
{
    guint first = n_hints - 1;
    int width = hint_width(page, &hints[first]) - ems(page, 0.8);

    while (first > 0 &&
           width + hint_width(page, &hints[first - 1]) <= page->view.width - ems(page, 2))
        width += hint_width(page, &hints[--first]);

    NbRect line = draw_strip(page, width, bottom);

    for (const NbHint *hint = &hints[first]; hint < &hints[n_hints]; hint++) {
        NbRect cap = {line.x, line.y, key_width(page, hint), line.height};

        draw_box(page, cap, 0.3, 0, RAISED);
        stamp_centred(page, key_name(page, hint->keys, BRIGHT), cap);
        nb_canvas_stamp(page->canvas, words(page, hint->action, DIM),
                        cap.x + cap.width + ems(page, 0.4), line.y);
        line.x += hint_width(page, hint);
    }
    return first;
}

void nb_draw_help(const NbPage *page, const char *status, const NbHint *hints, guint n_hints)
{
    int bottom = GST_ROUND_DOWN_2(page->view.y + page->view.height) - ems(page, 0.7);

    if (page->view.width < LEAST_WIDTH)
        return;
    while (n_hints > 0)
        n_hints = draw_last_hints(page, hints, n_hints, &bottom);

    const NbSprite *text = words(page, status, BRIGHT);
    NbRect line = draw_strip(page, text->width, &bottom);

    nb_canvas_stamp(page->canvas, text, line.x, line.y);
}
