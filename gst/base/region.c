/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a region's shape from points, and stretches it to a picture's size. */
#include "base/region.h"

#include <math.h>

/* Far outside any frame, and far from overflowing an int. */
#define MAX_COORDINATE 1e6
/* How far a region may reach, in widths or heights of the picture that it was drawn on. */
#define MAX_FRAMES_AWAY 10
/* Sizes are rounded, as from 1080 to 1088. */
#define MAX_DISTORTION 0.02
#define IN_PIXELS "; give pixels from the top left, not map units"

static void clear_region(gpointer data)
{
    NbRegion *region = data;

    g_free(region->name);
    g_free(region->corners);
    g_free(region->file);
}

GArray *nb_regions_new(void)
{
    GArray *regions = g_array_new(FALSE, TRUE, sizeof(NbRegion));

    g_array_set_clear_func(regions, clear_region);
    return regions;
}

void nb_points_span(const NbPoint *points, guint n_points, NbPoint span[2])
{
    span[0] = span[1] = points[0];
    for (guint i = 1; i < n_points; i++) {
        span[0] = (NbPoint){fmin(span[0].x, points[i].x), fmin(span[0].y, points[i].y)};
        span[1] = (NbPoint){fmax(span[1].x, points[i].x), fmax(span[1].y, points[i].y)};
    }
}

/* Edges are rounded, not sizes, so that rectangles which touch still do. */
static void scale_rect(NbRegion *region, const NbPoint span[2], NbPoint scale)
{
    const int x = (int)floor(span[0].x * scale.x + 0.5), y = (int)floor(span[0].y * scale.y + 0.5);

    region->rect = (NbRect){x, y, MAX((int)floor(span[1].x * scale.x + 0.5) - x, 1),
                            MAX((int)floor(span[1].y * scale.y + 0.5) - y, 1)};
}

static void scale_polygon(NbRegion *region, NbPoint scale)
{
    NbPoint span[2];

    /* Rounded to a millionth of a pixel, so that an error in the last bit cannot widen the bounds
     * by a whole pixel. */
    for (NbPoint *at = region->corners; at < region->corners + region->n_corners; at++)
        *at = (NbPoint){round(at->x * scale.x * 1e6) / 1e6, round(at->y * scale.y * 1e6) / 1e6};
    nb_points_span(region->corners, region->n_corners, span);
    scale_rect(
        region,
        (NbPoint[]){{floor(span[0].x), floor(span[0].y)}, {ceil(span[1].x), ceil(span[1].y)}},
        (NbPoint){1, 1});
}

static gboolean is_side(double side)
{
    return side >= 1 && side <= NB_RELATIVE_SIDE && side == floor(side);
}

static gboolean check_reach(const NbPoint span[2], NbPoint frame, GError **error)
{
    const NbPoint far = {fmax(-span[0].x, span[1].x), fmax(-span[0].y, span[1].y)};

    if ((frame.x != 0 || frame.y != 0) && !(is_side(frame.x) && is_side(frame.y)))
        return nb_fail(error, NB_ERROR_INVALID, "%g by %g pixels is not the size of a picture",
                       frame.x, frame.y);
    if (frame.x != 0 && (far.x > MAX_FRAMES_AWAY * frame.x || far.y > MAX_FRAMES_AWAY * frame.y))
        return nb_fail(error, NB_ERROR_INVALID,
                       "the region reaches %g,%g, far outside its picture of %g by %g", far.x,
                       far.y, frame.x, frame.y);
    if (fmax(far.x, far.y) > MAX_COORDINATE)
        return nb_fail(
            error, NB_ERROR_INVALID,
            "the region reaches %g, far past the limit of %d pixels a side for a frame" IN_PIXELS,
            fmax(far.x, far.y), NB_MAX_FRAME_SIDE);
    return TRUE;
}

gboolean nb_region_set_shape(NbRegion *region, const NbPoint *points, guint n_points, NbPoint frame,
                             GError **error)
{
    const gboolean relative = frame.x == frame.y && (frame.x == 1 || frame.x == 100);
    const double scale = relative ? NB_RELATIVE_SIDE / frame.x : 1;
    NbPoint span[2];

    if (n_points > NB_MAX_POLYGON_CORNERS)
        return nb_fail(error, NB_ERROR_LIMIT, "the polygon has %u corners, past the limit of %d",
                       n_points, NB_MAX_POLYGON_CORNERS);
    nb_points_span(points, n_points, span);
    if (!check_reach(span, frame, error))
        return FALSE;
    region->frame_width = (int)(frame.x * scale);
    region->frame_height = (int)(frame.y * scale);
    if (n_points == 2) {
        scale_rect(region, span, (NbPoint){scale, scale});
        return TRUE;
    }
    const NbPoint last = points[n_points - 1];

    /* Map tools close a ring by repeating its first corner. */
    region->n_corners = n_points - (n_points > 3 && points[0].x == last.x && points[0].y == last.y);
    region->corners = g_memdup2(points, region->n_corners * sizeof *points);
    scale_polygon(region, (NbPoint){scale, scale});
    return MIN(region->rect.width, region->rect.height) >= 2 ||
           nb_fail(error, NB_ERROR_INVALID, "the polygon is less than 2 pixels across" IN_PIXELS);
}

void nb_region_fit(NbRegion *region, int width, int height)
{
    const NbRect rect = region->rect;

    if (region->frame_width == 0)
        return;
    const NbPoint scale = {(double)width / region->frame_width,
                           (double)height / region->frame_height};

    if (region->n_corners)
        scale_polygon(region, scale);
    else
        scale_rect(region,
                   (NbPoint[]){{rect.x, rect.y}, {rect.x + rect.width, rect.y + rect.height}},
                   scale);
    region->frame_width = width;
    region->frame_height = height;
}

gboolean nb_region_is_distorted(const NbRegion *region, int width, int height)
{
    return region->frame_width != 0 && region->frame_width != NB_RELATIVE_SIDE &&
           fabs((double)width * region->frame_height / height / region->frame_width - 1) >
               MAX_DISTORTION;
}

GArray *nb_regions_fit(const GArray *zones, int width, int height)
{
    GArray *fitted = g_array_append_vals(nb_regions_new(), zones->data, zones->len);

    for (guint i = 0; i < fitted->len; i++) {
        NbRegion *zone = &g_array_index(fitted, NbRegion, i);

        zone->name = g_strdup(zone->name);
        zone->file = g_strdup(zone->file);
        zone->corners = g_memdup2(zone->corners, zone->n_corners * sizeof *zone->corners);
        nb_region_fit(zone, width, height);
    }
    return fitted;
}

char *nb_region_where(const NbRegion *region, const char *path)
{
    return region->item ? g_strdup_printf("%s: %s %u", path, region->item, region->line)
                        : g_strdup_printf("%s:%u", path, region->line);
}

gboolean nb_region_blame(const NbRegion *region, const char *path, GError **error)
{
    g_autofree char *where = nb_region_where(region, path);

    g_prefix_error(error, "%s: ", where);
    return FALSE;
}
