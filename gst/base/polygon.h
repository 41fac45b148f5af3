/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What lies inside a polygon, by the even-odd rule. Its top and left edges are inside it.
 *
 * The public library cannot link the private one, so each compiles this for itself, hidden. */
#pragma once

#include "base/region.h"

/* Fills crossings[n_corners] with where the outline crosses the height `y`, from left to right, and
 * returns how many there are. From each even one to the next is inside. */
guint nb_polygon_cross(const NbPoint *corners, guint n_corners, double y, double *crossings);

gboolean nb_polygon_contains(const NbPoint *corners, guint n_corners, NbPoint point);
