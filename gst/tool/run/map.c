/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paints a result's labels, pixel by pixel. */
#include "tool/run/map.h"

#include "tool/sources/encode.h"
#include "video/palette.h"

#define NO_CLASS 255

typedef struct Map {
    guint8 *values;
    int width, height;
} Map;

static NbRect clip(const Map *map, NbRect rect)
{
    const int left = MAX(rect.x, 0), right = MIN(rect.x + rect.width, map->width);
    const int top = MAX(rect.y, 0), bottom = MIN(rect.y + rect.height, map->height);

    return (NbRect){left, top, MAX(right - left, 0), MAX(bottom - top, 0)};
}

static void fill(const Map *map, NbRect rect, int label)
{
    if (label == GST_NB_LABEL_SKIPPED)
        return;
    rect = clip(map, rect);
    for (int y = rect.y; rect.width && y < rect.y + rect.height; y++)
        memset(map->values + (gsize)y * map->width + rect.x, label < 0 ? NO_CLASS : label,
               rect.width);
}

static void paint_tiles(const Map *map, const GstNbResult *result)
{
    const guint columns = gst_nb_result_get_columns(result);
    gsize n_tiles;
    const gint16 *labels = gst_nb_result_get_tile_labels(result, &n_tiles);

    for (gsize i = 0; i < n_tiles; i++) {
        NbRect tile;

        gst_nb_result_get_tiles_rect(result, i % columns, i / columns, 1, 1, &tile.x, &tile.y,
                                     &tile.width, &tile.height);
        fill(map, tile, labels[i]);
    }
}

/* A polygon that is one sample covers its own outline, not its bounds. */
static void paint_polygon(const Map *map, const GstNbResult *region)
{
    NbRect rect;

    gst_nb_result_get_rect(region, &rect.x, &rect.y, &rect.width, &rect.height);
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x++)
            fill(map, (NbRect){x, y, 1, 1}, gst_nb_result_get_label_at(region, x, y));
    }
}

static void paint(const Map *map, GstNbResult *result)
{
    paint_tiles(map, result);
    /* Where regions overlap, the first one counts. */
    for (guint i = gst_nb_result_get_n_regions(result); i-- > 0;) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        double x, y;

        if (gst_nb_result_get_tile_size(region) == 0 && gst_nb_result_get_corner(region, 0, &x, &y))
            paint_polygon(map, region);
        else
            paint_tiles(map, region);
    }
}

gboolean nb_result_write_map(GstNbResult *result, const char *path, GError **error)
{
    const guint n_classes = gst_nb_result_get_n_classes(result);
    guint32 colours[NB_MAX_CLASSES];
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);
    g_autofree guint8 *values = g_malloc((gsize)width * height);
    memset(values, NO_CLASS, (gsize)width * height);
    paint(&(Map){values, width, height}, result);
    nb_palette_fill(gst_nb_result_get_classes(result), n_classes, colours);
    return nb_map_write(values, width, height, colours, n_classes, path, error);
}
