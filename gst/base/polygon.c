/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What lies inside a polygon. */
#include "base/polygon.h"

#include <math.h>
#include <stdlib.h>

#include "base/compare.h"

/* Where the edge from `a` to `b` crosses the height `y`; NaN if it does not. */
static double cross_edge(NbPoint a, NbPoint b, double y)
{
    return (a.y <= y) != (b.y <= y) ? a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y) : NAN;
}

guint nb_polygon_cross(const NbPoint *corners, guint n_corners, double y, double *crossings)
{
    guint n = 0;

    for (guint from = n_corners - 1, to = 0; to < n_corners; from = to++) {
        crossings[n] = cross_edge(corners[from], corners[to], y);
        n += !isnan(crossings[n]);
    }
    qsort(crossings, n, sizeof *crossings, nb_compare_doubles);
    return n;
}

gboolean nb_polygon_contains(const NbPoint *corners, guint n_corners, NbPoint point)
{
    gboolean inside = FALSE;

    for (guint from = n_corners - 1, to = 0; to < n_corners; from = to++)
        inside ^= cross_edge(corners[from], corners[to], point.y) <= point.x;
    return inside;
}
