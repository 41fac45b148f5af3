/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text and rounded boxes, rendered once with Pango and Cairo and kept for the frames that follow.
 */
#include "elements/overlay/sprites.h"

#include <pango/pangocairo.h>

/* Past this, what the last frame did not use is forgotten. */
#define KEPT_PIXELS (2 << 20)

typedef struct Entry {
    NbSprite *sprite;
    guint64 used; /* In which frame. */
} Entry;

struct NbSprites {
    const NbCanvas *canvas;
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

NbSprites *nb_sprites_new(const NbCanvas *canvas)
{
    NbSprites *sprites = g_new0(NbSprites, 1);

    sprites->canvas = canvas;
    sprites->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    sprites->key = g_string_new(NULL);
    return sprites;
}

void nb_sprites_free(NbSprites *sprites)
{
    g_clear_object(&sprites->layout);
    g_hash_table_unref(sprites->entries);
    g_string_free(sprites->key, TRUE);
    g_free(sprites);
}

static gboolean forget_if_unused(gpointer key, gpointer value, gpointer data)
{
    NbSprites *sprites = data;
    const Entry *entry = value;

    if (entry->used == sprites->frame)
        return FALSE;
    sprites->n_pixels -= (gsize)entry->sprite->width * entry->sprite->height;
    return TRUE;
}

void nb_sprites_trim(NbSprites *sprites)
{
    if (sprites->n_pixels > KEPT_PIXELS)
        g_hash_table_foreach_remove(sprites->entries, forget_if_unused, sprites);
    sprites->frame++;
}

static const NbSprite *find(NbSprites *sprites)
{
    Entry *entry = g_hash_table_lookup(sprites->entries, sprites->key->str);

    if (!entry)
        return NULL;
    entry->used = sprites->frame;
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

static const NbSprite *keep_drawing(NbSprites *sprites, cairo_t *cairo)
{
    cairo_surface_t *surface = cairo_get_target(cairo);
    Entry *entry = g_new(Entry, 1);

    cairo_surface_flush(surface);
    entry->used = sprites->frame;
    entry->sprite = nb_canvas_make_sprite(
        sprites->canvas, (const guint32 *)cairo_image_surface_get_data(surface),
        cairo_image_surface_get_width(surface), cairo_image_surface_get_height(surface));
    cairo_destroy(cairo);
    sprites->n_pixels += (gsize)entry->sprite->width * entry->sprite->height;
    g_hash_table_insert(sprites->entries, g_strdup(sprites->key->str), entry);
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

static void set_text(PangoLayout *layout, const char *text, NbTextStyle style)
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

int nb_text_height(int size)
{
    return GST_ROUND_UP_2(size * 3 / 2);
}

const NbSprite *nb_sprites_text(NbSprites *sprites, const char *text, NbTextStyle style)
{
    g_string_printf(sprites->key, "text %d %d %x %d %s", style.size, style.max_width, style.colour,
                    style.bold, text);

    const NbSprite *known = find(sprites);
    PangoRectangle extents;

    if (known)
        return known;
    if (!sprites->layout)
        sprites->layout = new_layout();
    set_text(sprites->layout, text, style);
    pango_layout_get_pixel_extents(sprites->layout, NULL, &extents);

    /* Fonts differ in height, so all share a baseline that centres Latin capitals. */
    int height = nb_text_height(style.size), baseline = (height + style.size * 3 / 4 + 1) / 2;
    cairo_t *cairo = begin_drawing(extents.width + 1, height, style.colour);

    cairo_move_to(cairo, -extents.x,
                  baseline - PANGO_PIXELS(pango_layout_get_baseline(sprites->layout)));
    pango_cairo_show_layout(cairo, sprites->layout);
    return keep_drawing(sprites, cairo);
}

const NbSprite *nb_sprites_box(NbSprites *sprites, int width, int height, int radius, int line,
                               NbArgb colour)
{
    width = GST_ROUND_UP_2(width);
    height = GST_ROUND_UP_2(height);
    g_string_printf(sprites->key, "box %d %d %d %d %x", width, height, radius, line, colour);

    const NbSprite *known = find(sprites);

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
    return keep_drawing(sprites, cairo);
}
