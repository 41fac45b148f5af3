/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders behind nb_still_read(). Their errors do not name the file. */
#pragma once

#include "tool/raster/raster.h"
#include "tool/sources/values.h"

#include <stdio.h>

/* One file, while it is read. */
typedef struct NbReading {
    const char *path;
    FILE *file;
    const char *format; /* Its name, if it may need a loader. */
    const NbRasterOptions *options;
    NbSurvey *survey;      /* If set, this gets samples, and no image need come of it. */
    NbValues *values;      /* The same, for all samples as they are stored. */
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
    if (reading->survey)
        nb_raster_survey(bands, &reading->options->levels, reading->survey, error);
    else if (reading->values)
        nb_values_from_bands(reading->values, bands, error);
    else
        return nb_raster_read(bands, reading->options, reading->notes, error);
    nb_bands_free(bands);
    return NULL;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
