/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints polygons, grids of tiles and maps of pixels on a canvas. */
#pragma once

#include "base/region.h"
#include "elements/overlay/colours.h"
#include "video/masker.h"

/* By the even-odd rule, with hard edges. Only the rows of `view` are worked out. */
void nb_fill_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                     const NbInk *ink);

/* With smooth edges. */
void nb_outline_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                        double thickness, NbArgb colour);

/* Tints the tiles, with a firmer line wherever the colour changes. `part` is a frame or a region,
 * whose coordinates start at the origin of `view`. */
void nb_paint_tiles(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                    const GstNbResult *part);

/* The same from each pixel's entry, or NB_NO_CLASS. The map has the size of `view`. */
void nb_paint_pixels(NbCanvas *canvas, NbRect view, const NbColourTable *colours,
                     const NbByteMap *map);
