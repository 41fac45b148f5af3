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

/* Both take a reference of their own. */
gboolean nb_writer_add_image(NbWriter *writer, NbImage *image, const char *path, GError **error);
/* A palette PNG of the frame's size in the overlay's colours: each pixel is its label, or 255 where
 * it has no class. */
/* With a `raster`, which is borrowed until the end, the map is a GeoTIFF in its place. */
gboolean nb_writer_add_map(NbWriter *writer, GstNbResult *result, const char *raster,
                           const char *path, GError **error);
