/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a PNG's values or colours into labels, and a tile's labels into one. */
#include "tool/sources/mask.h"

#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <errno.h>

#define GREY 0x010101U

typedef struct Lookup {
    const NbClasses *classes;
    GHashTable *colours; /* To their lines. */
} Lookup;

static const NbClassLine *find_colour(const Lookup *lookup, guint32 colour)
{
    return g_hash_table_lookup(lookup->colours, GUINT_TO_POINTER(colour));
}

static guint8 label_of_value(const NbClasses *classes, guint value)
{
    return value < classes->n_lines ? classes->lines[value].label : NB_UNLABELLED;
}

static guint8 label_of_colour(const Lookup *lookup, guint32 colour)
{
    const NbClassLine *line = find_colour(lookup, colour);

    return line ? line->label : NB_UNLABELLED;
}

/* Editors renumber palettes, so one that has the listed colours goes by them. Black proves nothing:
 * nearly every palette has it. A grey that is listed as a colour means that line too. */
static void fill_table(const Lookup *lookup, const NbPng *png, guint8 table[256])
{
    gboolean by_colour = FALSE;

    for (guint i = 0; i < png->n_colours; i++)
        by_colour |= png->palette[i] != 0 && find_colour(lookup, png->palette[i]);
    for (guint value = 0; value < 256; value++) {
        if (by_colour)
            table[value] = label_of_colour(lookup, png->palette[value]);
        else if (png->n_colours == 0 && find_colour(lookup, value * GREY))
            table[value] = label_of_colour(lookup, value * GREY);
        else
            table[value] = label_of_value(lookup->classes, value);
    }
}

/* The labels replace the samples in place, since they are never longer. */
static void label_values(const Lookup *lookup, NbPng *png)
{
    const gsize n_pixels = (gsize)png->width * png->height;
    guint8 table[256], *data = png->data;

    fill_table(lookup, png, table);
    for (gsize i = 0; i < n_pixels; i++) {
        if (png->depth == 16)
            data[i] = label_of_value(lookup->classes, data[2 * i] << 8 | data[2 * i + 1]);
        else if (png->n_channels == 2)
            data[i] = data[2 * i + 1] ? table[data[2 * i]] : NB_UNLABELLED;
        else
            data[i] = table[data[i]];
    }
}

static gboolean label_colours(const Lookup *lookup, NbPng *png, GError **error)
{
    const gsize n_pixels = (gsize)png->width * png->height;
    guint32 last = NB_NO_COLOUR;
    guint8 table[256], label = NB_UNLABELLED;

    fill_table(lookup, png, table);
    for (gsize i = 0; i < n_pixels; i++) {
        const guint8 *pixel = png->data + i * png->n_channels;
        const guint32 colour = (guint32)pixel[0] << 16 | pixel[1] << 8 | pixel[2];

        if (png->n_channels == 4 && pixel[3] == 0) {
            png->data[i] = NB_UNLABELLED;
            continue;
        }
        if (colour != last) {
            if (!lookup->classes->coloured && colour != pixel[0] * GREY)
                return nb_fail(error, NB_ERROR_INVALID,
                               "the mask is in colour, so --classes needs lines of name:r,g,b, as "
                               "in a labelmap.txt");
            label = lookup->classes->coloured ? label_of_colour(lookup, colour) : table[pixel[0]];
            last = colour;
        }
        png->data[i] = label;
    }
    return TRUE;
}

static gboolean decode(FILE *file, const NbClasses *classes, NbMask *mask, GError **error)
{
    g_autoptr(GHashTable) colours = g_hash_table_new(NULL, NULL);
    const Lookup lookup = {classes, colours};
    g_auto(NbPng) png = {0};

    if (!nb_png_read_values(file, &png, error))
        return FALSE;
    for (guint i = 0; classes->coloured && i < classes->n_lines; i++)
        g_hash_table_insert(colours, GUINT_TO_POINTER(classes->lines[i].colour),
                            &classes->lines[i]);
    if (png.n_channels <= 2)
        label_values(&lookup, &png);
    else if (!label_colours(&lookup, &png, error))
        return FALSE;
    *mask = (NbMask){png.width, png.height, NULL};
    mask->labels = png.orientation == NB_UPRIGHT
                       ? g_realloc_n(g_steal_pointer(&png.data), png.width, png.height)
                       : nb_plane_orient(png.data, &mask->width, &mask->height, png.orientation);
    return TRUE;
}

gboolean nb_mask_read(const char *path, const NbClasses *classes, NbMask *mask, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "rbe");

    if (!file)
        g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID, g_strerror(errno));
    else if (decode(file, classes, mask, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

guint8 nb_mask_label(const NbMask *mask, NbRect rect)
{
    const guint area = rect.width * rect.height;
    guint counts[256] = {0}, best = 0;

    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const guint8 *row = mask->labels + (gsize)y * mask->width + rect.x;

        /* By runs: one counter raised at every pixel would wait for itself. */
        for (int x = 0, end; x < rect.width; x = end) {
            for (end = x + 1; end < rect.width && row[end] == row[x];)
                end++;
            counts[row[x]] += end - x;
        }
    }
    for (guint label = 1; label < NB_UNLABELLED; label++) {
        if (counts[label] > counts[best])
            best = label;
    }
    return (area - counts[NB_UNLABELLED]) * 5 >= area ? best : NB_UNLABELLED;
}
