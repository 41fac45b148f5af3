/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that has words on it: the legend, tags on regions, and the bar of help. Text and boxes are
 * rendered once, with Pango and Cairo, and kept for the frames that follow. */
#include "elements/overlay/panels.h"

#include <math.h>
#include <pango/pangocairo.h>
#include <string.h>

/* On a narrower picture, the legend and the help would hide too much. */
#define LEAST_WIDTH 256

#define PANEL 0xd0111419
#define RAISED 0x38ffffff
#define TRACK 0x28ffffff
#define BRIGHT 0xfff6f7f9
#define DIM 0xffb4bbc6
#define DARK 0xff0d0f13

/* Past this, what the last frame did not use is forgotten. */
#define KEPT_PIXELS (2 << 20)

typedef struct TextStyle {
    int size;      /* Of the font, in pixels. */
    int max_width; /* Longer text ends in an ellipsis. */
    NbArgb colour;
    gboolean bold;
} TextStyle;

typedef struct Entry {
    NbSprite *sprite; /* Valid until the next frame, at least. */
    guint64 used;     /* In which frame. */
} Entry;

struct NbPanels {
    NbCanvas *canvas;
    NbRect view;
    int em; /* The size of text. */

    PangoLayout *layout; /* Made with the first text, as finding the fonts takes a while. */
    GHashTable *entries; /* By a description of the sprite. */
    GString *key;
    gsize n_pixels;
    guint64 frame;
};

static void free_entry(gpointer data)
{
    Entry *entry = data;

    g_free(entry->sprite);
    g_free(entry);
}

NbPanels *nb_panels_new(NbCanvas *canvas)
{
    NbPanels *panels = g_new0(NbPanels, 1);

    panels->canvas = canvas;
    panels->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    panels->key = g_string_new(NULL);
    return panels;
}

void nb_panels_free(NbPanels *panels)
{
    g_clear_object(&panels->layout);
    g_hash_table_unref(panels->entries);
    g_string_free(panels->key, TRUE);
    g_free(panels);
}

static gboolean forget_if_unused(gpointer key, gpointer value, gpointer data)
{
    NbPanels *panels = data;
    const Entry *entry = value;

    if (entry->used == panels->frame)
        return FALSE;
    panels->n_pixels -= (gsize)entry->sprite->width * entry->sprite->height;
    return TRUE;
}

int nb_panels_begin(NbPanels *panels, NbRect view)
{
    if (panels->n_pixels > KEPT_PIXELS)
        g_hash_table_foreach_remove(panels->entries, forget_if_unused, panels);
    panels->frame++;
    panels->view = view;
    return panels->em = CLAMP(6 + MIN(view.height, view.width * 3 / 4) / 68, 10, 128);
}

static const NbSprite *find(NbPanels *panels)
{
    Entry *entry = g_hash_table_lookup(panels->entries, panels->key->str);

    if (!entry)
        return NULL;
    entry->used = panels->frame;
    return entry->sprite;
}

static cairo_t *begin_drawing(int width, int height, NbArgb colour)
{
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_ARGB32, GST_ROUND_UP_2(MAX(width, 1)), GST_ROUND_UP_2(MAX(height, 1)));
    cairo_t *cairo = cairo_create(surface);

    cairo_surface_destroy(surface);
    cairo_set_source_rgba(cairo, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                          (colour & 0xff) / 255.0, (colour >> 24) / 255.0);
    return cairo;
}

static const NbSprite *keep_drawing(NbPanels *panels, cairo_t *cairo)
{
    cairo_surface_t *surface = cairo_get_target(cairo);
    Entry *entry = g_new(Entry, 1);

    cairo_surface_flush(surface);
    entry->used = panels->frame;
    entry->sprite = nb_canvas_make_sprite(
        panels->canvas, (const guint32 *)cairo_image_surface_get_data(surface),
        cairo_image_surface_get_width(surface), cairo_image_surface_get_height(surface));
    cairo_destroy(cairo);
    panels->n_pixels += (gsize)entry->sprite->width * entry->sprite->height;
    g_hash_table_insert(panels->entries, g_strdup(panels->key->str), entry);
    return entry->sprite;
}

/* With a font map of its own: the default one belongs to whichever thread asks for it. */
static PangoLayout *new_layout(void)
{
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    cairo_font_options_t *options = cairo_font_options_create();

    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);

    PangoLayout *layout = pango_layout_new(context);

    g_object_unref(context);
    g_object_unref(fonts);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    return layout;
}

static void set_text(PangoLayout *layout, const char *text, TextStyle style)
{
    PangoFontDescription *font = pango_font_description_from_string("sans-serif");
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    pango_font_description_set_absolute_size(font, style.size * PANGO_SCALE);
    pango_font_description_set_weight(font, style.bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    pango_layout_set_width(layout, MAX(style.max_width, 1) * PANGO_SCALE);
    pango_layout_set_text(layout, valid, -1);
}

/* Of every text of this size. */
static int get_text_height(int size)
{
    return GST_ROUND_UP_2(size * 3 / 2);
}

/* One line, in any script; never read as markup. */
static const NbSprite *render_text(NbPanels *panels, const char *text, TextStyle style)
{
    g_string_printf(panels->key, "text %d %d %x %d %s", style.size, style.max_width, style.colour,
                    style.bold, text);

    const NbSprite *known = find(panels);
    PangoRectangle extents;

    if (known)
        return known;
    if (!panels->layout)
        panels->layout = new_layout();
    set_text(panels->layout, text, style);
    pango_layout_get_pixel_extents(panels->layout, NULL, &extents);

    /* Fonts differ in height, so all share a baseline that centres Latin capitals. */
    int height = get_text_height(style.size), baseline = (height + style.size * 3 / 4 + 1) / 2;
    cairo_t *cairo = begin_drawing(extents.width + 1, height, style.colour);

    cairo_move_to(cairo, -extents.x,
                  baseline - PANGO_PIXELS(pango_layout_get_baseline(panels->layout)));
    pango_cairo_show_layout(cairo, panels->layout);
    return keep_drawing(panels, cairo);
}

/* Sizes round up to even. With a `line` of 0 the box is filled. */
static const NbSprite *render_box(NbPanels *panels, int width, int height, int radius, int line,
                                  NbArgb colour)
{
    width = GST_ROUND_UP_2(width);
    height = GST_ROUND_UP_2(height);
    g_string_printf(panels->key, "box %d %d %d %d %x", width, height, radius, line, colour);

    const NbSprite *known = find(panels);

    if (known)
        return known;

    cairo_t *cairo = begin_drawing(width, height, colour);
    double inset = radius + line / 2.0;

    cairo_arc(cairo, width - inset, height - inset, radius, 0, G_PI_2);
    cairo_arc(cairo, inset, height - inset, radius, G_PI_2, G_PI);
    cairo_arc(cairo, inset, inset, radius, G_PI, 3 * G_PI_2);
    cairo_arc(cairo, width - inset, inset, radius, 3 * G_PI_2, 2 * G_PI);
    cairo_close_path(cairo);
    cairo_set_line_width(cairo, line);
    (line ? cairo_stroke : cairo_fill)(cairo);
    return keep_drawing(panels, cairo);
}

/* A part of the text's size. Even, so that it falls on chroma samples. */
static int ems(NbPanels *panels, double part)
{
    return 2 * MAX((int)lround(panels->em * part / 2), 1);
}

static NbArgb legible_on(guint32 rgb)
{
    return 3 * (rgb >> 16 & 0xff) + 6 * (rgb >> 8 & 0xff) + (rgb & 0xff) > 1350 ? DARK : BRIGHT;
}

static const NbSprite *words(NbPanels *panels, const char *text, NbArgb colour)
{
    return render_text(panels, text,
                       (TextStyle){panels->em, panels->view.width - ems(panels, 3), colour, FALSE});
}

static const NbSprite *key_name(NbPanels *panels, const char *text, NbArgb colour)
{
    return render_text(panels, text,
                       (TextStyle){panels->em * 5 / 6, panels->view.width, colour, TRUE});
}

static void draw_box(NbPanels *panels, NbRect rect, double rounding, int line, NbArgb colour)
{
    int radius = (int)lround(panels->em * rounding);

    nb_canvas_stamp(panels->canvas,
                    render_box(panels, rect.width, rect.height, radius, line, colour), rect.x,
                    rect.y);
}

static void stamp_centred(NbPanels *panels, const NbSprite *sprite, NbRect rect)
{
    nb_canvas_stamp(panels->canvas, sprite, rect.x + (rect.width - sprite->width + 2) / 2,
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

static const NbSprite *row_name(NbPanels *panels, const NbLegendRow *row)
{
    int max_width = MIN(14 * panels->em, panels->view.width / 4);

    return render_text(panels, row->name, (TextStyle){panels->em, max_width, BRIGHT, FALSE});
}

static const NbSprite *percentage(NbPanels *panels, double share)
{
    char text[8] = "<1%";

    if (share == 0 || share >= 0.005)
        g_snprintf(text, sizeof text, "%d%%", (int)lround(share * 100));
    return words(panels, text, DIM);
}

static void draw_row(NbPanels *panels, const NbLegendRow *row, NbRect rect)
{
    const int gap = ems(panels, 0.5), side = ems(panels, 1.3), bar = ems(panels, 0.1);
    const int text_height = get_text_height(panels->em), right = rect.x + rect.width - gap;
    const NbRect swatch = {rect.x + gap, rect.y + GST_ROUND_DOWN_2((rect.height - side) / 2), side,
                           side};
    const int left = swatch.x + side + gap;
    const int top = rect.y + GST_ROUND_DOWN_2((rect.height - text_height - bar) / 2);

    if (row->chosen)
        draw_box(panels, rect, 0.4, 0, RAISED);
    draw_box(panels, swatch, 0.25, row->hollow ? 2 : 0, nb_argb(row->rgb, row->hollow ? 0.6 : 1));
    if (row->digit)
        stamp_centred(panels, key_name(panels, (char[]){row->digit, 0}, legible_on(row->rgb)),
                      swatch);
    nb_canvas_stamp(panels->canvas, row_name(panels, row), left, top);
    if (row->share < 0)
        return;

    const NbSprite *share = percentage(panels, row->share);
    NbRect track = {left, top + text_height, right - left, bar};

    nb_canvas_stamp(panels->canvas, share, right - share->width, top);
    nb_canvas_fill(panels->canvas, track, TRACK);
    track.width = (int)lround(track.width * row->share);
    nb_canvas_fill(panels->canvas, track, nb_argb(row->rgb, 1));
}

void nb_draw_legend(NbPanels *panels, NbLegendRow *rows, guint n_rows)
{
    const int margin = ems(panels, 0.7), padding = ems(panels, 0.3);
    const int pitch = get_text_height(panels->em) + ems(panels, 0.4);
    const guint n_shown = MIN(n_rows, (guint)(panels->view.height * 2 / 3 / pitch));
    int widest = 0;

    if (n_shown == 0 || panels->view.width < LEAST_WIDTH)
        return;
    keep_largest(rows, n_rows, n_shown);
    for (guint i = 0; i < n_shown; i++)
        widest = MAX(widest, row_name(panels, &rows[i])->width);

    NbRect row = {GST_ROUND_UP_2(panels->view.x) + margin + padding,
                  GST_ROUND_UP_2(panels->view.y) + margin + padding,
                  widest + percentage(panels, 1)->width + ems(panels, 3.2), pitch};
    NbRect panel = {row.x - padding, row.y - padding, row.width + 2 * padding,
                    (int)n_shown * pitch + 2 * padding};

    draw_box(panels, panel, 0.6, 0, PANEL);
    for (guint i = 0; i < n_shown; i++, row.y += pitch)
        draw_row(panels, &rows[i], row);
}

void nb_draw_tag(NbPanels *panels, int x, int y, const char *text, guint32 rgb)
{
    const NbRect *view = &panels->view;
    const TextStyle style = {panels->em * 9 / 10, MIN(24 * panels->em, view->width - panels->em),
                             legible_on(rgb), FALSE};
    const NbSprite *sprite = render_text(panels, text, style);
    const int padding = ems(panels, 0.3), width = sprite->width + 2 * padding;

    x = GST_ROUND_UP_2(MAX(MIN(x, view->x + view->width - width), view->x));
    y = GST_ROUND_UP_2(MAX(y - sprite->height, view->y));
    nb_canvas_fill(panels->canvas, (NbRect){x, y, width, sprite->height}, nb_argb(rgb, 0.92));
    nb_canvas_stamp(panels->canvas, sprite, x + padding, y);
}

static int key_width(NbPanels *panels, const NbHint *hint)
{
    return key_name(panels, hint->keys, BRIGHT)->width + ems(panels, 0.7);
}

static int hint_width(NbPanels *panels, const NbHint *hint)
{
    return key_width(panels, hint) + words(panels, hint->action, DIM)->width + ems(panels, 1.2);
}

/* Draws a centred panel that stands on `bottom`, and returns the place for a line of text. */
static NbRect draw_strip(NbPanels *panels, int width, int *bottom)
{
    const int padding = ems(panels, 0.3), side = ems(panels, 0.6),
              height = get_text_height(panels->em);
    NbRect line = {GST_ROUND_DOWN_2(panels->view.x + (panels->view.width - width) / 2),
                   *bottom - padding - height, width, height};

    draw_box(panels,
             (NbRect){line.x - side, line.y - padding, width + 2 * side, height + 2 * padding}, 0.6,
             0, PANEL);
    *bottom = line.y - 2 * padding;
    return line;
}

/* Draws as many of the last hints as fit on a line, and returns how many are left. */
static guint draw_last_hints(NbPanels *panels, const NbHint *hints, guint n_hints, int *bottom)
{
    guint first = n_hints - 1;
    int width = hint_width(panels, &hints[first]) - ems(panels, 0.8);

    while (first > 0 &&
           width + hint_width(panels, &hints[first - 1]) <= panels->view.width - ems(panels, 2))
        width += hint_width(panels, &hints[--first]);

    NbRect line = draw_strip(panels, width, bottom);

    for (const NbHint *hint = &hints[first]; hint < &hints[n_hints]; hint++) {
        NbRect cap = {line.x, line.y, key_width(panels, hint), line.height};

        draw_box(panels, cap, 0.3, 0, RAISED);
        stamp_centred(panels, key_name(panels, hint->keys, BRIGHT), cap);
        nb_canvas_stamp(panels->canvas, words(panels, hint->action, DIM),
                        cap.x + cap.width + ems(panels, 0.4), line.y);
        line.x += hint_width(panels, hint);
    }
    return first;
}

void nb_draw_help(NbPanels *panels, const char *status, const NbHint *hints, guint n_hints)
{
    int bottom = GST_ROUND_DOWN_2(panels->view.y + panels->view.height) - ems(panels, 0.7);

    if (panels->view.width < LEAST_WIDTH)
        return;
    while (n_hints > 0)
        n_hints = draw_last_hints(panels, hints, n_hints, &bottom);

    const NbSprite *text = words(panels, status, BRIGHT);
    NbRect line = draw_strip(panels, text->width, &bottom);

    nb_canvas_stamp(panels->canvas, text, line.x, line.y);
}
