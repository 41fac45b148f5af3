/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing still images. Any thread may call these. */
#pragma once

#include "base/error.h"
#include "engine/image.h"

/* Whether nb_still_write() knows the name's extension: png, jpg, jpeg, bmp, tif or tiff. */
gboolean nb_still_can_write(const char *path);

/* The bytes of a file with such a name, with the image scaled to this size. */
GBytes *nb_still_encode(NbImage *image, int width, int height, const char *name, GError **error);

/* At its own size. Replaces `path` whole, or leaves it as it was. */
gboolean nb_still_write(NbImage *image, const char *path, GError **error);

/* Writes values[y * width + x] as a palette PNG, which --masks reads. `colours` are 0xRRGGBB, and
 * values past them are black. Replaces `path` whole, or leaves it as it was. */
gboolean nb_map_write(const guint8 *values, int width, int height, const guint32 *colours,
                      guint n_colours, const char *path, GError **error);

/* For a web page: the image reduced `step` times, as "png" or "jpeg". The URI has no data if
 * encoding fails. Free it with g_free(). */
char *nb_still_to_data_uri(NbImage *image, int step, const char *type);
