/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills and outlines polygons on a canvas. */
#pragma once

#include "base/region.h"
#include "elements/overlay/canvas.h"

/* By the even-odd rule, with hard edges. Only the rows of `view` are worked out. */
void nb_fill_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                     const NbInk *ink);

/* With smooth edges. */
void nb_outline_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                        double thickness, NbArgb colour);
