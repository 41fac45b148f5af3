/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing still images. Any thread may call these. */
#pragma once

#include "base/error.h"
#include "kernels/picture.h"

/* Whether nb_still_write() knows the name's extension: png, jpg, jpeg, bmp, tif or tiff. */
gboolean nb_still_can_write(const char *path);

/* The file's bytes for a picture in any format; `extension` is one of those above. */
GBytes *nb_still_encode(const NbPicture *picture, const char *extension, GError **error);

/* By the name's extension. Replaces `path` whole, or leaves it as it was. */
gboolean nb_still_write(const NbPicture *picture, const char *path, GError **error);

/* Writes values[y * width + x] as a palette PNG, which --masks reads. `colours` are 0xRRGGBB, and
 * values past them are black. Replaces `path` whole, or leaves it as it was. */
gboolean nb_map_write(const guint8 *values, int width, int height, const guint32 *colours,
                      guint n_colours, const char *path, GError **error);
