/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a mask's values from bands or from a JPEG's pixels, and tells masks from photographs. */
#include "tool/sources/values.h"

#include "engine/image.h"

#include <math.h>
#include <string.h>

/* JPEG's ringing stays within this of black and white. */
#define RINGING 48
#define MOST_BLURRED 0.1
#define LEAST_MEAN_RUN 16

void nb_values_clear(NbValues *values)
{
    g_clear_pointer(&values->data, g_free);
}

static gboolean put_deep_row(const NbBandWindow *row, guint8 *out, GError **error)
{
    const double *samples = row->samples;

    for (int x = 0; x < row->rect.width; x++, out += 4) {
        const gboolean present = row->mask[x] && samples[x] >= 0;
        const double value = present ? samples[x] : 0;

        if (value > G_MAXUINT16 || value != floor(value))
            return nb_fail(error, NB_ERROR_INVALID,
                           "it has the value %g, but a mask has whole numbers up to %d", value,
                           G_MAXUINT16);
        memcpy(out, (guint8[]){(guint)value >> 8, (guint)value & 255, present, present}, 4);
    }
    return TRUE;
}

static void put_row(const NbBandWindow *row, guint8 *out)
{
    const guint8 *samples = row->samples;

    for (int x = 0; x < row->rect.width; x++, samples += row->n_bands) {
        out = mempcpy(out, samples, row->n_bands);
        *out++ = row->mask[x];
    }
}

gboolean nb_values_from_bands(NbValues *values, NbBands *bands, GError **error)
{
    const int width = bands->width;

    if (!nb_check_frame_size(width, bands->height, error))
        return FALSE;
    if (bands->n_bands != 1 && (bands->n_bands != 3 || bands->is_deep))
        return nb_fail(error, NB_ERROR_INVALID,
                       "it has %u bands of %s samples, but a mask has one band, or 8-bit colours",
                       bands->n_bands, bands->depth);
    *values = (NbValues){width, bands->height, .n_channels = bands->n_bands + 1,
                         .depth = bands->is_deep ? 16 : 8,
                         .n_colours = bands->has_palette ? G_N_ELEMENTS(bands->palette) : 0};
    for (guint i = 0; i < values->n_colours; i++)
        values->palette[i] =
            (guint32)bands->palette[i][0] << 16 | bands->palette[i][1] << 8 | bands->palette[i][2];
    const gsize stride = (gsize)width * values->n_channels * values->depth / 8;
    g_autofree guint8 *data = g_malloc_n(bands->height, stride), *mask = g_malloc(width);
    g_autofree double *samples = g_new(double, width);

    for (int y = 0; y < bands->height; y++) {
        const NbBandWindow row = {{0, y, width, 1}, 1,
                                  bands->n_bands,   (const guint[]){1, 2, 3},
                                  samples,          memset(mask, G_MAXUINT8, width)};

        if (!bands->read(bands, &row, error) ||
            (bands->is_deep && !put_deep_row(&row, data + y * stride, error)))
            return FALSE;
        if (!bands->is_deep)
            put_row(&row, data + y * stride);
    }
    values->data = g_steal_pointer(&data);
    return TRUE;
}

gboolean nb_values_make_two_tones(NbValues *values, GError **error)
{
    const gsize n_pixels = (gsize)values->width * values->height;
    gsize n_blurred = 0;

    for (gsize i = 0; i < n_pixels; i++) {
        const guint8 *pixel = values->data + i * values->n_channels;
        const int grey = (pixel[0] + pixel[1] + pixel[2]) / 3;

        n_blurred += grey > RINGING && grey < G_MAXUINT8 - RINGING;
        values->data[i] = grey > G_MAXUINT8 / 2 ? G_MAXUINT8 : 0;
    }
    values->n_channels = 1;
    values->is_lossy = TRUE;
    return (double)n_blurred <= MOST_BLURRED * (double)n_pixels ||
           nb_fail(error, NB_ERROR_INVALID,
                   "JPEG blurs values, so only a mask of black and white may be one; export it as "
                   "PNG");
}

gboolean nb_values_are_painted(const NbValues *values)
{
    const gsize n_pixels = (gsize)values->width * values->height;
    const gsize step = values->n_channels * values->depth / 8;
    gsize n_changes = 0;

    for (gsize i = 1; i < n_pixels; i++)
        n_changes += memcmp(values->data + i * step, values->data + (i - 1) * step, step) != 0;
    return n_changes * LEAST_MEAN_RUN <= n_pixels;
}
