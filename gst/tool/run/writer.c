/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pool of threads that encode images, and paint and encode label maps, within a bounded memory.
 */
#include "tool/run/writer.h"

#include "base/save.h"
#include "tool/paths.h"
#include "tool/raster/gdal.h"
#include "tool/sources/encode.h"
#include "video/masker.h"
#include "video/palette.h"

/* One image is always let in, however large. */
#define MAX_QUEUED_PIXELS (64 << 20)
#define MAX_QUEUED_IMAGES 64

/* Of an image or of a map. */
typedef struct Item {
    NbImage *image;
    NbLabelMap map;
    char *path;
    gsize pixels;
} Item;

struct NbWriter {
    GThreadPool *pool;
    GMutex lock;
    GCond item_done;
    gsize queued_pixels;
    guint queued_images;
    GError *error; /* The first. */
};

static void paint(guint8 *rows, int top, int n_rows, gpointer data)
{
    const NbLabelMap *map = data;
    const NbMaskValues values = nb_mask_values_of_classes();
    int width, height;

    gst_nb_result_get_frame_size(map->result, &width, &height);
    if (map->labels)
        memcpy(rows, map->labels + (gsize)top * width, (gsize)n_rows * width);
    else
        nb_mask_rows(map->result, &values, top, &(NbByteMap){rows, width, width, n_rows});
}

static gboolean write_geotiff(const NbGeoMap *map, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = nb_gdal_load(NULL)->encode_map(map, error);

    if (!bytes)
        g_prefix_error(error, "%s: ", path);
    return bytes &&
           nb_save_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static gboolean write_map(NbLabelMap *map, const char *path, GError **error)
{
    const char *const *classes = gst_nb_result_get_classes(map->result);
    const guint n_classes = gst_nb_result_get_n_classes(map->result);
    guint32 colours[NB_MAX_CLASSES];
    int width, height;

    gst_nb_result_get_frame_size(map->result, &width, &height);
    nb_palette_fill(classes, n_classes, map->picks, colours);
    if (map->raster)
        return write_geotiff(
            &(NbGeoMap){map->raster, width, height, classes, colours, NB_NO_CLASS, paint, map},
            path, error);
    g_autofree guint8 *values = g_malloc((gsize)width * height);

    paint(values, 0, height, map);
    return nb_map_write(values, width, height, colours, n_classes, path, error);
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
            write_map(&item->map, item->path, &error);
    }
    g_clear_pointer(&item->image, nb_image_unref);
    g_clear_pointer(&item->map.result, gst_nb_result_unref);
    g_free(item->map.labels);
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

    return add_item(writer, (Item){nb_image_ref(image), {0}, g_strdup(path), pixels}, error);
}

gboolean nb_writer_add_map(NbWriter *writer, NbLabelMap map, const char *path, GError **error)
{
    int width, height;

    gst_nb_result_get_frame_size(map.result, &width, &height);
    return add_item(writer, (Item){NULL, map, g_strdup(path), (gsize)width * height}, error);
}
