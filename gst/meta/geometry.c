/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a result's tiles and regions lie in the frame that now carries it. */
#include "base/polygon.h"
#include "meta/private.h"

#include <math.h>

/* Far outside any frame, and safe to subtract as an int. */
#define FAR 1e9

static NbPoint to_frame(const NbAffine *map, double x, double y)
{
    return (NbPoint){map->xx * x + map->xy * y + map->x0, map->yx * x + map->yy * y + map->y0};
}

/* A map that has no inverse gives a point that lies in nothing. */
static NbPoint from_frame(const NbAffine *map, double x, double y)
{
    const double determinant = map->xx * map->yy - map->xy * map->yx;
    if (determinant == 0)
        return (NbPoint){-FAR, -FAR};
    x -= map->x0;
    y -= map->y0;
    return (NbPoint){(map->yy * x - map->xy * y) / determinant,
                     (map->xx * y - map->yx * x) / determinant};
}

static int nearest_pixel(double position)
{
    return (int)floor(CLAMP(position, -FAR, FAR) + 0.5);
}

/* Gives the bounds of from..to along one axis of the frame, which is a * x + b * y + origin. */
static void map_span(double a, double b, double origin, NbPoint from, NbPoint to, gint *start,
                     gint *length)
{
    *start = nearest_pixel(origin + MIN(a * from.x, a * to.x) + MIN(b * from.y, b * to.y));
    *length =
        nearest_pixel(origin + MAX(a * from.x, a * to.x) + MAX(b * from.y, b * to.y)) - *start;
}

static void map_rect(const NbAffine *map, NbPoint from, NbPoint to, gint *x, gint *y, gint *width,
                     gint *height)
{
    map_span(map->xx, map->xy, map->x0, from, to, x, width);
    map_span(map->yx, map->yy, map->y0, from, to, y, height);
}

static NbPoint get_tile_extent(const NbPart *part)
{
    if (part->tile_size)
        return (NbPoint){part->tile_size, part->tile_size};
    return (NbPoint){part->rect.width, part->rect.height};
}

static NbPoint get_grid_point(const NbPart *part, guint column, guint row)
{
    const NbPoint tile = get_tile_extent(part);
    return (NbPoint){part->rect.x + MIN(column * tile.x, part->rect.width),
                     part->rect.y + MIN(row * tile.y, part->rect.height)};
}

void gst_nb_result_get_frame_size(const GstNbResult *result, gint *width, gint *height)
{
    *width = result->frame_width;
    *height = result->frame_height;
}

void gst_nb_result_get_rect(const GstNbResult *result, gint *x, gint *y, gint *width, gint *height)
{
    const NbRect rect = result->part->rect;
    map_rect(&result->map, (NbPoint){rect.x, rect.y},
             (NbPoint){rect.x + rect.width, rect.y + rect.height}, x, y, width, height);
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
    NbPoint corner = {0};
    const gboolean exists = index < result->part->n_corners;
    if (exists)
        corner =
            to_frame(&result->map, result->part->corners[index].x, result->part->corners[index].y);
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
    const NbAffine *map = &result->map;
    const NbPoint tile = get_tile_extent(result->part);
    const NbPoint origin = to_frame(map, result->part->rect.x, result->part->rect.y);
    grid[0] = map->xx * tile.x;
    grid[1] = map->yx * tile.x;
    grid[2] = map->xy * tile.y;
    grid[3] = map->yy * tile.y;
    grid[4] = origin.x;
    grid[5] = origin.y;
}

static gint get_label_in(const NbPart *part, NbPoint point)
{
    const gint16 *labels = part->planes[NB_PLANE_LABELS];
    const double x = point.x - part->rect.x, y = point.y - part->rect.y;
    if (!(x >= 0 && x < part->rect.width && y >= 0 && y < part->rect.height))
        return GST_NB_LABEL_SKIPPED;
    if (part->tile_size)
        return labels[(gsize)y / part->tile_size * part->columns + (gsize)x / part->tile_size];
    if (part->n_corners && !nb_polygon_contains(part->corners, part->n_corners, point))
        return GST_NB_LABEL_SKIPPED;
    return labels[0];
}

gint gst_nb_result_get_label_at(const GstNbResult *result, gint x, gint y)
{
    const NbPoint point = from_frame(&result->map, x + 0.5, y + 0.5);
    if (!result->regions)
        return get_label_in(result->part, point);
    gint label = GST_NB_LABEL_SKIPPED;
    for (guint i = 0; i < result->n_regions && label == GST_NB_LABEL_SKIPPED; i++)
        label = get_label_in(&result->regions[i], point);
    return label;
}
