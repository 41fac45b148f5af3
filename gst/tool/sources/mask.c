/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a mask's values or colours into labels, and a tile's labels into one. */
#include "tool/sources/mask.h"

#include "tool/sources/orient.h"
#include "tool/sources/still.h"

#include <string.h>

#define GREY 0x010101U

typedef struct Decoded {
    NbValues values;
    gboolean grey;      /* Whether every pixel of an RGB file is. */
    guint32 marks[256]; /* Of 8-bit values. */
} Decoded;

static gboolean is_grey(guint32 colour)
{
    return colour == (colour & 255) * GREY;
}

const NbClassLine *nb_mask_line_of_colour(const NbClasses *classes, guint32 mark)
{
    if (mark > 255 && !(mark & NB_MARK_COLOUR))
        return NULL;
    return g_hash_table_lookup(classes->colours,
                               GUINT_TO_POINTER(mark > 255 ? mark ^ NB_MARK_COLOUR : mark * GREY));
}

const NbClassLine *nb_mask_line_of_value(const NbClasses *classes, guint32 mark)
{
    return mark < classes->n_lines && classes->lines[mark].listed ? &classes->lines[mark] : NULL;
}

const NbClassLine *nb_mask_line(const NbClasses *classes, guint32 mark)
{
    if (classes->white && mark <= classes->white && (classes->soft || mark == classes->white))
        return &classes->lines[2 * mark > classes->white];
    const NbClassLine *value = nb_mask_line_of_value(classes, mark & ~NB_MARK_INDEX);
    const NbClassLine *colour = nb_mask_line_of_colour(classes, mark);

    return colour && !(value && classes->values_first) ? colour : value;
}

/* Optimisers store a grey file of few values as a palette of those greys, in any order. */
static gboolean is_palette_of_values(const NbClasses *classes, const NbValues *values)
{
    gboolean seen[256] = {0}, between = FALSE;

    for (guint i = 0; i < values->n_colours; i++) {
        const guint grey = values->palette[i] & 255;

        if (!is_grey(values->palette[i]) || seen[grey] ||
            (grey > classes->n_lines && grey != 255 && grey != i))
            return FALSE;
        seen[grey] = TRUE;
        between |= grey % 255 != 0;
    }
    /* Black and white may only be there to show the numbers 0 and 1. */
    return between || classes->n_lines == 2;
}

/* Editors renumber palettes, so one that has the listed colours goes by them. Black proves nothing:
 * nearly every palette has it. */
static void fill_marks(const NbClasses *classes, Decoded *decoded)
{
    const NbValues *values = &decoded->values;
    const gboolean by_grey = is_palette_of_values(classes, values);
    gboolean by_colour = FALSE;

    for (guint i = 0; i < values->n_colours; i++)
        by_colour |= values->palette[i] != 0 &&
                     nb_mask_line_of_colour(classes, NB_MARK_COLOUR | values->palette[i]);
    for (guint i = 0; i < 256; i++) {
        if (values->n_colours == 0)
            decoded->marks[i] = i;
        else if (by_grey)
            decoded->marks[i] = values->palette[i] & 255;
        else
            decoded->marks[i] = by_colour ? NB_MARK_COLOUR | values->palette[i] : NB_MARK_INDEX | i;
    }
    if (!by_colour && values->palette[255] == 255 * GREY)
        decoded->marks[255] = 255;
}

static guint32 mark_of(const Decoded *decoded, const guint8 *pixel)
{
    const guint n_channels = decoded->values.n_channels;

    if (n_channels % 2 == 0 && pixel[n_channels * decoded->values.depth / 8 - 1] == 0)
        return NB_MARK_CLEAR;
    if (decoded->values.depth == 16)
        return pixel[0] << 8 | pixel[1];
    if (n_channels <= 2 || decoded->grey)
        return decoded->marks[pixel[0]];
    return NB_MARK_COLOUR | pixel[0] << 16 | pixel[1] << 8 | pixel[2];
}

/* How many pixels from number `first` on are equal, and their mark. 0 at the end. */
static gsize measure_run(const Decoded *decoded, gsize first, guint32 *mark)
{
    const NbValues *values = &decoded->values;
    const gsize step = values->n_channels * values->depth / 8;
    const gsize size = ((gsize)values->width * values->height - first) * step;
    const guint8 *start = values->data + first * step;
    gsize end = step;

    if (size == 0)
        return 0;
    while (end + 8 <= size && memcmp(start + end, start + end - step, 8) == 0)
        end += 8;
    while (end < size && start[end] == start[end - step])
        end++;
    *mark = mark_of(decoded, start);
    return end / step;
}

static gboolean decode(const char *path, const NbClasses *classes, Decoded *decoded, GError **error)
{
    gboolean grey = TRUE;
    guint32 mark;

    if (!nb_still_read_values(path, &decoded->values, error))
        return FALSE;
    if (decoded->values.is_lossy && classes->n_names > 2)
        return nb_fail(error, NB_ERROR_INVALID,
                       "JPEG blurs values, so it cannot hold more than two classes; export the "
                       "masks as PNG");
    fill_marks(classes, decoded);
    for (gsize i = 0, n;
         decoded->values.n_channels > 2 && grey && (n = measure_run(decoded, i, &mark)); i += n)
        grey = mark == NB_MARK_CLEAR || is_grey(mark ^ NB_MARK_COLOUR);
    decoded->grey = grey;
    return grey || g_hash_table_size(classes->colours) > 0 ||
           nb_fail(error, NB_ERROR_INVALID,
                   "the mask is in colour, so --classes needs lines of name:r,g,b, as in a "
                   "labelmap.txt");
}

void nb_mask_scan(const char *path, const NbClasses *classes, NbMarkFunc *func, gpointer data)
{
    Decoded decoded = {0};
    const gboolean read = decode(path, classes, &decoded, NULL);
    guint32 mark;

    for (gsize i = 0, n; read && (n = measure_run(&decoded, i, &mark)); i += n)
        func(mark, n, data);
    nb_values_clear(&decoded.values);
}

gboolean nb_mask_read(const char *path, const NbClasses *classes, NbMask *mask, GError **error)
{
    Decoded decoded = {0};
    NbValues *values = &decoded.values;
    guint32 mark;

    if (!decode(path, classes, &decoded, error)) {
        nb_values_clear(values);
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    /* The labels replace the samples in place, since they are never longer. */
    for (gsize i = 0, n; (n = measure_run(&decoded, i, &mark)); i += n) {
        const NbClassLine *line = nb_mask_line(classes, mark);

        memset(values->data + i, line ? line->label : NB_UNLABELLED, n);
    }
    *mask = (NbMask){.width = values->width, .height = values->height};
    memcpy(mask->thin, classes->thin, sizeof mask->thin);
    mask->labels =
        values->orientation == NB_UPRIGHT
            ? g_realloc_n(g_steal_pointer(&values->data), values->width, values->height)
            : nb_plane_orient(values->data, &mask->width, &mask->height, values->orientation);
    nb_values_clear(values);
    return TRUE;
}

void nb_mask_count(const NbMask *mask, NbRect rect, guint counts[NB_UNLABELLED + 1])
{
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const guint8 *row = mask->labels + (gsize)y * mask->width + rect.x;

        /* By runs: one counter raised at every pixel would wait for itself. */
        for (int x = 0, end; x < rect.width; x = end) {
            for (end = x + 1; end < rect.width && row[end] == row[x];)
                end++;
            counts[row[x]] += end - x;
        }
    }
}

guint8 nb_mask_label(const NbMask *mask, NbRect rect)
{
    const guint area = rect.width * rect.height;
    guint counts[NB_UNLABELLED + 1] = {0}, best = 0, thin = NB_UNLABELLED;
    guint least = MAX(MIN((guint)MAX(rect.width, rect.height), area / 10), 1);

    nb_mask_count(mask, rect, counts);
    for (guint label = 0; label < NB_UNLABELLED; label++) {
        if (counts[label] > counts[best])
            best = label;
        if (counts[label] >= least && mask->thin[label]) {
            thin = label;
            least = counts[label] + 1;
        }
    }
    return thin == NB_UNLABELLED && (area - counts[NB_UNLABELLED]) * 5 >= area ? best : thin;
}

gboolean nb_mask_find_others(const NbMask *mask, guint label, NbRect *bounds)
{
    int left = mask->width, right = -1, top = mask->height, bottom = -1;
    const guint8 *at = mask->labels;

    for (int y = 0; y < mask->height; y++) {
        for (int x = 0; x < mask->width; x++, at++) {
            if (*at == label || *at == NB_UNLABELLED)
                continue;
            left = MIN(left, x);
            right = MAX(right, x);
            top = MIN(top, y);
            bottom = y;
        }
    }
    *bounds = bottom < 0 ? (NbRect){0} : (NbRect){left, top, right - left + 1, bottom - top + 1};
    return bottom >= 0;
}
