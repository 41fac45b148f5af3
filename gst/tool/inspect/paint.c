/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints faint hairlines, scratches, spots and patches, on luma alone: any recipe finds a bold one.
 */
#include "tool/inspect/paint.h"

#include "base/polygon.h"

#include <math.h>

/* Sizes are in pixels for a part up to this side, and grow with a larger one. */
#define PLAIN_SIDE 400.0
/* Of the part's side, at each edge. There is often background there. */
#define MARGIN 0.15

typedef struct Brush {
    const NbImage *from;
    NbImage *to;
    NbRect rect;
    double gain;
    int shift_x, shift_y; /* To where the paint is taken from. */
} Brush;

/* A disc with a soft rim. Where discs overlap, the stronger stays. */
static void dab(const Brush *brush, NbPoint centre, double radius)
{
    const NbRect r = brush->rect;
    const int reach = (int)radius + 1;

    for (int y = MAX((int)centre.y - reach, r.y); y <= (int)centre.y + reach && y < r.y + r.height;
         y++) {
        for (int x = MAX((int)centre.x - reach, r.x);
             x <= (int)centre.x + reach && x < r.x + r.width; x++) {
            const double cover =
                CLAMP(radius + 0.5 - sqrt(pow(x - centre.x, 2) + pow(y - centre.y, 2)), 0, 1);
            const int from_x = r.x + (x - r.x + brush->shift_x) % r.width;
            const int from_y = r.y + (y - r.y + brush->shift_y) % r.height;
            const int old = brush->from->luma[y * brush->from->stride + x];
            const double paint =
                brush->gain * brush->from->luma[from_y * brush->from->stride + from_x];
            const int painted = (int)lround(old + cover * (MIN(paint, 255) - old));
            guint8 *pixel = &brush->to->luma[y * brush->to->stride + x];

            if (ABS(painted - old) > ABS(*pixel - old))
                *pixel = painted;
        }
    }
}

/* A wavering line. */
static void stroke(const Brush *brush, NbPoint at, double length, double radius, GRand *random)
{
    double angle = g_rand_double_range(random, 0, 2 * G_PI);

    for (int i = 0; i <= length; i++) {
        dab(brush, at, radius);
        angle += g_rand_double_range(random, -0.2, 0.2);
        at = (NbPoint){at.x + cos(angle), at.y + sin(angle)};
    }
}

NbImage *nb_paint_defect(const NbImage *image, NbRect rect, GRand *random)
{
    const double unit = MAX(MIN(rect.width, rect.height) / PLAIN_SIDE, 1);
    const double x = g_rand_double_range(random, MARGIN, 1 - MARGIN);
    const double y = g_rand_double_range(random, MARGIN, 1 - MARGIN);
    const NbPoint at = {rect.x + x * rect.width, rect.y + y * rect.height};
    const double size = unit * g_rand_double_range(random, 1, 2.5);
    const double contrast = g_rand_double_range(random, 0.5, 0.8);
    Brush brush = {image, nb_image_copy(&image->picture), rect,
                   .gain = g_rand_int_range(random, 0, 4) ? contrast : 1 / contrast};

    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        stroke(&brush, at, 30 * size, 0.6 * size, random);
        break;
    case 1:
        stroke(&brush, at, 5 * size, 3 * size, random);
        break;
    case 2:
        brush.gain = sqrt(brush.gain);
        brush.shift_x = g_rand_int_range(random, 0, rect.width);
        brush.shift_y = g_rand_int_range(random, 0, rect.height);
        stroke(&brush, at, 10 * size, 8 * size, random);
        break;
    default: /* Half are hairlines, on which recipes differ most. */
        brush.gain = 0.25 + contrast / 2;
        stroke(&brush, at, 50 * size, 0.25 * size, random);
    }
    return brush.to;
}
