/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders behind nb_still_read(). Their errors do not name the file. */
#pragma once

#include "tool/raster/raster.h"

#include <stdio.h>

/* One file, while it is read. */
typedef struct NbReading {
    const char *path;
    FILE *file;
    const char *format; /* Its name, if it may need a loader. */
    const NbRasterOptions *options;
    NbSurvey *survey;      /* If set, this gets samples, and no image need come of it. */
    gboolean checks_alpha; /* Whether to set `is_translucent`. */

    /* What the reader found. */
    GString *notes;
    guint orientation;
    const char *unread; /* What the file has more of, such as "page". */
    gboolean is_deep, has_bands, is_translucent;
} NbReading;

/* Decodes from the start of the file, as stored. */
typedef NbImage *NbStillReader(NbReading *reading, GError **error);

NbStillReader nb_jp2_read, nb_jpeg_read, nb_png_read, nb_pixbuf_read, nb_pnm_read, nb_tiff_read;

gboolean nb_png_is_deep(FILE *file);
gboolean nb_pnm_is_deep(FILE *file);
gboolean nb_tiff_is_deep(FILE *file);
gboolean nb_tiff_is_placed(const char *path, FILE *file);

/* How a reader that has bands ends. Takes them over. */
static inline NbImage *nb_read_bands(NbReading *reading, NbBands *bands, GError **error)
{
    reading->has_bands = TRUE;
    reading->is_deep = bands->is_deep;
    if (!reading->survey)
        return nb_raster_read(bands, reading->options, reading->notes, error);
    nb_raster_survey(bands, &reading->options->levels, reading->survey, error);
    nb_bands_free(bands);
    return NULL;
}

/* A PNG's samples, rows packed. */
typedef struct NbPng {
    int width, height;
    guint8 *data;
    guint n_channels; /* Grey or index; grey and alpha; RGB; RGBA. */
    guint depth;      /* 8; or 16, high byte first: in a mask, only grey without alpha. */
    guint n_colours;  /* Of the palette; 0 if the samples are not indices. */
    guint32 palette[256];
    guint orientation;
    gboolean is_animated;
} NbPng;

/* Keeps the values that a mask means: indices stay indices, and grey is not rescaled. */
gboolean nb_png_read_values(FILE *file, NbPng *png, GError **error);

void nb_png_clear(NbPng *png);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbPng, nb_png_clear)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
