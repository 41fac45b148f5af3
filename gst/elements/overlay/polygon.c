/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills and outlines polygons on a canvas. */
#include "elements/overlay/polygon.h"

#include <math.h>
#include <stdlib.h>

/* The first pixel whose centre is at or past `position`, of those from `first` to first + n. */
static int pixel_at(double position, int first, int n)
{
    return (int)ceil(CLAMP(position - 0.5, first, first + n));
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void nb_fill_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                     const NbInk *ink)
{
    g_autofree int *crossings = g_new(int, n_corners);
    double top = G_MAXDOUBLE, bottom = -G_MAXDOUBLE;

    for (guint i = 0; i < n_corners; i++) {
        top = MIN(top, corners[i].y);
        bottom = MAX(bottom, corners[i].y);
    }
    for (int y = pixel_at(top, view.y, view.height); y < pixel_at(bottom, view.y, view.height);
         y++) {
        guint n = 0;

        for (guint i = 0, j = n_corners - 1; i < n_corners; j = i++) {
            NbPoint a = corners[i], b = corners[j];

            if ((a.y > y + 0.5) != (b.y > y + 0.5))
                crossings[n++] =
                    pixel_at(a.x + (b.x - a.x) * (y + 0.5 - a.y) / (b.y - a.y), view.x, view.width);
        }
        qsort(crossings, n, sizeof *crossings, compare_ints);
        for (guint i = 0; i + 1 < n; i += 2)
            nb_canvas_band(canvas, y, y + 1, &crossings[i], &ink, 1);
    }
}

/* Covers each pixel near the line by how far its centre is from it. */
static void draw_line(NbCanvas *canvas, NbRect view, NbPoint a, NbPoint b, double thickness,
                      const NbInk *ink)
{
    const double dx = b.x - a.x, dy = b.y - a.y, length2 = MAX(dx * dx + dy * dy, 1e-9);
    const double reach = thickness / 2 + 0.5;
    const int bottom = pixel_at(MAX(a.y, b.y) + reach, view.y, view.height);

    for (int y = pixel_at(MIN(a.y, b.y) - reach, view.y, view.height); y < bottom; y++) {
        double down = y + 0.5 - a.y;
        double from = a.x + dx * (dy == 0 ? 0 : CLAMP((down - reach) / dy, 0, 1));
        double to = a.x + dx * (dy == 0 ? 1 : CLAMP((down + reach) / dy, 0, 1));
        int right = pixel_at(MAX(from, to) + reach, view.x, view.width);

        for (int x = pixel_at(MIN(from, to) - reach, view.x, view.width); x < right; x++) {
            double across = x + 0.5 - a.x, along = CLAMP((across * dx + down * dy) / length2, 0, 1);
            double off_x = across - along * dx, off_y = down - along * dy;
            double cover = reach - sqrt(off_x * off_x + off_y * off_y);

            if (cover > 0)
                nb_canvas_dot(canvas, x, y, ink, (guint)(MIN(cover, 1) * 256));
        }
    }
}

void nb_outline_polygon(NbCanvas *canvas, NbRect view, const NbPoint *corners, guint n_corners,
                        double thickness, NbArgb colour)
{
    NbInk ink;

    nb_canvas_mix(canvas, colour, &ink);
    for (guint i = 0, j = n_corners - 1; i < n_corners; j = i++)
        draw_line(canvas, view, corners[j], corners[i], thickness, &ink);
}
