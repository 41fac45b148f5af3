/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes images on other threads, since encoding one takes far longer than classifying it. Each
 * call waits while too much is queued, and fails if an earlier image could not be written. Folders
 * are made as needed. */
#pragma once

#include "engine/image.h"
#include "meta/result.h"

typedef struct NbWriter NbWriter;

NbWriter *nb_writer_new(guint n_threads);
/* Waits for what is queued, and frees. `error` may be NULL. */
gboolean nb_writer_close(NbWriter *writer, GError **error);

/* Takes a reference of its own. */
gboolean nb_writer_add_image(NbWriter *writer, NbImage *image, const char *path, GError **error);

/* A palette picture of the frame's size: each pixel is its label, or 255 where it has no class. */
typedef struct NbLabelMap {
    GstNbResult *result;
    guint8 *labels; /* [y][x]; NULL for those of the tiles. */
    /* Borrowed until the end. */
    GStrv picks;
    const char *raster; /* With one, the map is a GeoTIFF in its place; else a PNG. */
} NbLabelMap;

/* Takes the map's result and labels. */
gboolean nb_writer_add_map(NbWriter *writer, NbLabelMap map, const char *path, GError **error);
