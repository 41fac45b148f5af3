/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pool of threads that encode images and label maps, within a bounded memory. */
#include "tool/run/writer.h"

#include "tool/paths.h"
#include "tool/run/map.h"
#include "tool/sources/encode.h"

/* One image is always let in, however large. */
#define MAX_QUEUED_PIXELS (64 << 20)
#define MAX_QUEUED_IMAGES 64

/* Of an image or of a result. */
typedef struct Task {
    NbImage *image;
    GstNbResult *result;
    char *path;
    gsize pixels;
} Task;

struct NbWriter {
    GThreadPool *pool;
    GMutex lock;
    GCond task_done;
    gsize queued_pixels;
    guint queued_images;
    GError *error; /* The first. */
};

static void run_task(gpointer data, gpointer user_data)
{
    g_autofree Task *task = data;
    NbWriter *writer = user_data;
    g_autoptr(GError) error = NULL;

    if (nb_path_make_parents(task->path, &error)) {
        if (task->image)
            nb_still_write(&task->image->picture, task->path, &error);
        else
            nb_result_write_map(task->result, task->path, &error);
    }
    g_clear_pointer(&task->image, nb_image_unref);
    g_clear_pointer(&task->result, gst_nb_result_unref);
    g_free(task->path);

    g_mutex_lock(&writer->lock);
    if (!writer->error)
        writer->error = g_steal_pointer(&error);
    writer->queued_pixels -= task->pixels;
    writer->queued_images--;
    g_cond_signal(&writer->task_done);
    g_mutex_unlock(&writer->lock);
}

NbWriter *nb_writer_new(guint n_threads)
{
    NbWriter *writer = g_new0(NbWriter, 1);

    g_mutex_init(&writer->lock);
    g_cond_init(&writer->task_done);
    writer->pool = g_thread_pool_new(run_task, writer, (int)n_threads, FALSE, NULL);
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
    g_cond_clear(&writer->task_done);
    g_mutex_clear(&writer->lock);
    g_free(writer);
    return written;
}

static gboolean add_task(NbWriter *writer, Task task, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

    while (writer->queued_images >= MAX_QUEUED_IMAGES ||
           (writer->queued_images && writer->queued_pixels + task.pixels > MAX_QUEUED_PIXELS))
        g_cond_wait(&writer->task_done, &writer->lock);
    writer->queued_pixels += task.pixels;
    writer->queued_images++;
    g_thread_pool_push(writer->pool, g_memdup2(&task, sizeof task), NULL);
    return pass_error_on(writer, error);
}

gboolean nb_writer_add_image(NbWriter *writer, NbImage *image, const char *path, GError **error)
{
    const gsize pixels = (gsize)image->picture.width * image->picture.height;

    return add_task(writer, (Task){nb_image_ref(image), NULL, g_strdup(path), pixels}, error);
}

gboolean nb_writer_add_map(NbWriter *writer, GstNbResult *result, const char *path, GError **error)
{
    int width, height;

    gst_nb_result_get_frame_size(result, &width, &height);
    const gsize pixels = (gsize)width * height;
    return add_task(writer, (Task){NULL, gst_nb_result_ref(result), g_strdup(path), pixels}, error);
}
