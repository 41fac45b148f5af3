/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a result's tiles and regions lie in the frame that now carries it. */
#include "meta/layout.h"

#include <math.h>

/* Far outside any frame, and safe to subtract as an int. */
#define FAR 1e9

typedef struct Point {
    double x, y;
} Point;

static Point to_frame(const NbMap *map, double x, double y)
{
    return (Point){map->xx * x + map->xy * y + map->x0, map->yx * x + map->yy * y + map->y0};
}

/* A map that has no inverse gives a point that lies in nothing. */
static Point from_frame(const NbMap *map, double x, double y)
{
    const double determinant = map->xx * map->yy - map->xy * map->yx;
    if (determinant == 0)
        return (Point){-FAR, -FAR};
    x -= map->x0;
    y -= map->y0;
    return (Point){(map->yy * x - map->xy * y) / determinant,
                   (map->xx * y - map->yx * x) / determinant};
}

static int nearest_pixel(double position)
{
    return (int)floor(CLAMP(position, -FAR, FAR) + 0.5);
}

/* Gives the bounds of from..to along one axis of the frame, which is a * x + b * y + origin. */
static void map_span(double a, double b, double origin, Point from, Point to, gint *start,
                     gint *length)
{
    *start = nearest_pixel(origin + MIN(a * from.x, a * to.x) + MIN(b * from.y, b * to.y));
    *length =
        nearest_pixel(origin + MAX(a * from.x, a * to.x) + MAX(b * from.y, b * to.y)) - *start;
}

static void map_rect(const NbMap *map, Point from, Point to, gint *x, gint *y, gint *width,
                     gint *height)
{
    map_span(map->xx, map->xy, map->x0, from, to, x, width);
    map_span(map->yx, map->yy, map->y0, from, to, y, height);
}

static Point get_tile_extent(const NbPart *part)
{
    if (part->tile_size)
        return (Point){part->tile_size, part->tile_size};
    return (Point){part->width, part->height};
}

static Point get_grid_point(const NbPart *part, guint column, guint row)
{
    const Point tile = get_tile_extent(part);
    return (Point){part->x + MIN(column * tile.x, part->width),
                   part->y + MIN(row * tile.y, part->height)};
}

void gst_nb_result_get_frame_size(const GstNbResult *result, gint *width, gint *height)
{
    *width = result->frame_width;
    *height = result->frame_height;
}

void gst_nb_result_get_rect(const GstNbResult *result, gint *x, gint *y, gint *width, gint *height)
{
    const NbPart *part = result->part;
    map_rect(&result->map, (Point){part->x, part->y},
             (Point){part->x + part->width, part->y + part->height}, x, y, width, height);
}

void gst_nb_result_get_tiles_rect(const GstNbResult *result, guint column, guint row,
                                  guint n_columns, guint n_rows, gint *x, gint *y, gint *width,
                                  gint *height)
{
    map_rect(&result->map, get_grid_point(result->part, column, row),
             get_grid_point(result->part, column + n_columns, row + n_rows), x, y, width, height);
}

gboolean gst_nb_result_get_corner(const GstNbResult *result, guint index, gdouble *x, gdouble *y)
{
    Point corner = {0};
    const gboolean exists = index < result->part->n_corners;
    if (exists) {
        const double *seen = &result->part->corners[(gsize)2 * index];
        corner = to_frame(&result->map, seen[0], seen[1]);
    }
    *x = corner.x;
    *y = corner.y;
    return exists;
}

gdouble gst_nb_result_get_tile_size(const GstNbResult *result)
{
    return result->part->tile_size * hypot(result->map.xx, result->map.xy);
}

void gst_nb_result_get_grid(const GstNbResult *result, gdouble grid[6])
{
    const NbMap *map = &result->map;
    const Point tile = get_tile_extent(result->part);
    const Point origin = to_frame(map, result->part->x, result->part->y);
    grid[0] = map->xx * tile.x;
    grid[1] = map->yx * tile.x;
    grid[2] = map->xy * tile.y;
    grid[3] = map->yy * tile.y;
    grid[4] = origin.x;
    grid[5] = origin.y;
}

/* By the even-odd rule. */
static gboolean is_in_polygon(const NbPart *part, Point point)
{
    gboolean inside = FALSE;
    for (gsize i = 0, j = part->n_corners - 1; i < part->n_corners; j = i++) {
        const double *a = &part->corners[2 * i], *b = &part->corners[2 * j];
        if ((a[1] > point.y) != (b[1] > point.y))
            inside ^= point.x < a[0] + (b[0] - a[0]) * (point.y - a[1]) / (b[1] - a[1]);
    }
    return inside;
}

static gint get_label_in(const NbPart *part, Point point)
{
    const double x = point.x - part->x, y = point.y - part->y;
    if (!(x >= 0 && x < part->width && y >= 0 && y < part->height))
        return GST_NB_LABEL_SKIPPED;
    if (part->tile_size)
        return part
            ->labels[(gsize)y / part->tile_size * part->columns + (gsize)x / part->tile_size];
    return part->n_corners && !is_in_polygon(part, point) ? GST_NB_LABEL_SKIPPED : part->labels[0];
}

gint gst_nb_result_get_label_at(const GstNbResult *result, gint x, gint y)
{
    const Point point = from_frame(&result->map, x + 0.5, y + 0.5);
    if (!result->regions)
        return get_label_in(result->part, point);
    gint label = GST_NB_LABEL_SKIPPED;
    for (guint i = 0; i < result->n_regions && label == GST_NB_LABEL_SKIPPED; i++)
        label = get_label_in(&result->regions[i], point);
    return label;
}
