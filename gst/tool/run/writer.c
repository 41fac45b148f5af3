/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pool of threads that encode images, and paint and encode label maps, within a bounded memory.
 */
#include "tool/run/writer.h"

#include "base/save.h"
#include "tool/paths.h"
#include "tool/raster/gdal.h"
#include "tool/sources/encode.h"
#include "video/palette.h"

/* One image is always let in, however large. */
#define MAX_QUEUED_PIXELS (64 << 20)
#define MAX_QUEUED_IMAGES 64
#define NO_CLASS 255

/* Of an image or of a result. */
typedef struct Item {
    NbImage *image;
    GstNbResult *result;
    char *path;
    gsize pixels;
    const char *raster;
} Item;

struct NbWriter {
    GThreadPool *pool;
    GMutex lock;
    GCond item_done;
    gsize queued_pixels;
    guint queued_images;
    GError *error; /* The first. */
};

/* The rows from `top` to `bottom` of a map. */
typedef struct Map {
    guint8 *values;
    int width, top, bottom;
} Map;

static NbRect clip(const Map *map, NbRect rect)
{
    const int left = MAX(rect.x, 0), right = MIN(rect.x + rect.width, map->width);
    const int top = MAX(rect.y, map->top), bottom = MIN(rect.y + rect.height, map->bottom);

    return (NbRect){left, top, MAX(right - left, 0), MAX(bottom - top, 0)};
}

static void fill(const Map *map, NbRect rect, int label)
{
    if (label == GST_NB_LABEL_SKIPPED)
        return;
    rect = clip(map, rect);
    for (int y = rect.y; rect.width && y < rect.y + rect.height; y++)
        memset(map->values + (gsize)(y - map->top) * map->width + rect.x,
               label < 0 ? NO_CLASS : label, rect.width);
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
        if (i % columns == 0 && (tile.y >= map->bottom || tile.y + tile.height <= map->top))
            i += columns - 1;
        else
            fill(map, tile, labels[i]);
    }
}

/* A polygon that is one sample covers its own outline, not its bounds. */
static void paint_polygon(const Map *map, const GstNbResult *region)
{
    NbRect rect;

    gst_nb_result_get_rect(region, &rect.x, &rect.y, &rect.width, &rect.height);
    rect = clip(map, rect);
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x++)
            fill(map, (NbRect){x, y, 1, 1}, gst_nb_result_get_label_at(region, x, y));
    }
}

static void paint(guint8 *values, int top, int n_rows, gpointer data)
{
    GstNbResult *result = data;
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);
    const Map *map = &(Map){values, width, top, top + n_rows};

    memset(values, NO_CLASS, (gsize)width * n_rows);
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

static gboolean write_geotiff(const NbGeoMap *map, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = nb_gdal_load(NULL)->encode_map(map, error);

    if (!bytes)
        g_prefix_error(error, "%s: ", path);
    return bytes &&
           nb_save_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static gboolean write_map(const Item *item, GError **error)
{
    GstNbResult *result = item->result;
    const char *const *classes = gst_nb_result_get_classes(result);
    const guint n_classes = gst_nb_result_get_n_classes(result);
    guint32 colours[NB_MAX_CLASSES];
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);
    nb_palette_fill(classes, n_classes, NULL, colours);
    if (item->raster)
        return write_geotiff(
            &(NbGeoMap){item->raster, width, height, classes, colours, NO_CLASS, paint, result},
            item->path, error);
    g_autofree guint8 *values = g_malloc((gsize)width * height);

    paint(values, 0, height, result);
    return nb_map_write(values, width, height, colours, n_classes, item->path, error);
}

static void write_item(gpointer data, gpointer user_data)
{
    g_autofree Item *item = data;
    NbWriter *writer = user_data;
    g_autoptr(GError) error = NULL;

    if (nb_path_make_parents(item->path, &error)) {
        if (item->image)
            nb_still_write(item->image, item->path, &error);
        else
            write_map(item, &error);
    }
    g_clear_pointer(&item->image, nb_image_unref);
    g_clear_pointer(&item->result, gst_nb_result_unref);
    g_free(item->path);

    g_mutex_lock(&writer->lock);
    if (!writer->error)
        writer->error = g_steal_pointer(&error);
    writer->queued_pixels -= item->pixels;
    writer->queued_images--;
    g_cond_signal(&writer->item_done);
    g_mutex_unlock(&writer->lock);
}

NbWriter *nb_writer_new(guint n_threads)
{
    NbWriter *writer = g_new0(NbWriter, 1);

    g_mutex_init(&writer->lock);
    g_cond_init(&writer->item_done);
    writer->pool = g_thread_pool_new(write_item, writer, (int)n_threads, FALSE, NULL);
    return writer;
}

static gboolean pass_error_on(const NbWriter *writer, GError **error)
{
    if (writer->error)
        g_propagate_error(error, g_error_copy(writer->error));
    return !writer->error;
}

gboolean nb_writer_close(NbWriter *writer, GError **error)
{
    g_thread_pool_free(writer->pool, FALSE, TRUE);
    const gboolean written = pass_error_on(writer, error);

    g_clear_error(&writer->error);
    g_cond_clear(&writer->item_done);
    g_mutex_clear(&writer->lock);
    g_free(writer);
    return written;
}

static gboolean add_item(NbWriter *writer, Item item, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

    while (writer->queued_images >= MAX_QUEUED_IMAGES ||
           (writer->queued_images && writer->queued_pixels + item.pixels > MAX_QUEUED_PIXELS))
        g_cond_wait(&writer->item_done, &writer->lock);
    writer->queued_pixels += item.pixels;
    writer->queued_images++;
    g_thread_pool_push(writer->pool, g_memdup2(&item, sizeof item), NULL);
    return pass_error_on(writer, error);
}

gboolean nb_writer_add_image(NbWriter *writer, NbImage *image, const char *path, GError **error)
{
    const gsize pixels = (gsize)image->picture.width * image->picture.height;

    return add_item(writer, (Item){nb_image_ref(image), NULL, g_strdup(path), pixels, NULL}, error);
}

gboolean nb_writer_add_map(NbWriter *writer, GstNbResult *result, const char *raster,
                           const char *path, GError **error)
{
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);
    const gsize pixels = (gsize)width * height;
    return add_item(writer, (Item){NULL, gst_nb_result_ref(result), g_strdup(path), pixels, raster},
                    error);
}
