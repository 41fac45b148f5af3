/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes stills ahead of their use on several threads, and hands them over in order. */
#include "compute/devices.h"
#include "tool/sources/still.h"

#define MAX_AHEAD 256
/* Past this much waiting to be taken, no further image is begun. */
#define MAX_WAITING_BYTES (32 << 20)

typedef struct Slot {
    gboolean done;
    NbImage *image;
    GError *error;
} Slot;

struct NbStillQueue {
    const char *const *paths;
    NbRasterOptions options;
    GPtrArray *threads;

    GMutex lock; /* For all that follows. */
    GCond finished, room;
    guint n_paths, n_begun, n_taken;
    gsize waiting_bytes;
    Slot slots[MAX_AHEAD]; /* Image i is at i % MAX_AHEAD. */
};

static gsize size_of(const NbImage *image)
{
    return image ? (gsize)image->stride * image->picture.height * (image->presence ? 5 : 3) / 2 : 0;
}

/* Called with the lock, which it lets go meanwhile. FALSE if no image may be begun now. */
static gboolean decode_one(NbStillQueue *queue)
{
    if (queue->n_begun >= queue->n_paths || queue->n_begun - queue->n_taken == MAX_AHEAD ||
        queue->waiting_bytes > MAX_WAITING_BYTES)
        return FALSE;
    const guint index = queue->n_begun++;
    Slot slot = {.done = TRUE};

    g_mutex_unlock(&queue->lock);
    slot.image = nb_still_read(queue->paths[index], &queue->options, &slot.error);
    g_mutex_lock(&queue->lock);
    queue->slots[index % MAX_AHEAD] = slot;
    queue->waiting_bytes += size_of(slot.image);
    g_cond_signal(&queue->finished);
    return TRUE;
}

static gpointer work(gpointer data)
{
    NbStillQueue *queue = data;

    g_mutex_lock(&queue->lock);
    while (queue->n_begun < queue->n_paths) {
        if (!decode_one(queue))
            g_cond_wait(&queue->room, &queue->lock);
    }
    g_cond_broadcast(&queue->room);
    g_mutex_unlock(&queue->lock);
    return NULL;
}

NbStillQueue *nb_still_queue_new(const char *const *paths, guint n_paths,
                                 const NbRasterOptions *options, guint n_threads)
{
    NbStillQueue *queue = g_new0(NbStillQueue, 1);

    queue->paths = paths;
    queue->n_paths = n_paths;
    queue->options = *options;
    queue->threads = g_ptr_array_new();
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->finished);
    g_cond_init(&queue->room);
    /* The caller is one of the threads, so that any may fail to start. */
    for (guint i = 1; i < MIN(n_threads ? n_threads : nb_cpu_count(), n_paths); i++) {
        GThread *thread = g_thread_try_new("nb-stills", work, queue, NULL);

        if (thread)
            g_ptr_array_add(queue->threads, thread);
    }
    return queue;
}

NbImage *nb_still_queue_next(NbStillQueue *queue, GError **error)
{
    g_mutex_lock(&queue->lock);
    Slot *next = &queue->slots[queue->n_taken % MAX_AHEAD];

    while (!next->done) {
        if (!decode_one(queue))
            g_cond_wait(&queue->finished, &queue->lock);
    }
    const Slot slot = *next;

    *next = (Slot){0};
    queue->n_taken++;
    queue->waiting_bytes -= size_of(slot.image);
    g_cond_broadcast(&queue->room);
    g_mutex_unlock(&queue->lock);
    if (slot.error)
        g_propagate_error(error, slot.error);
    return slot.image;
}

void nb_still_queue_free(NbStillQueue *queue)
{
    if (!queue)
        return;
    g_mutex_lock(&queue->lock);
    queue->n_paths = 0;
    g_cond_broadcast(&queue->room);
    g_mutex_unlock(&queue->lock);
    for (guint i = 0; i < queue->threads->len; i++)
        g_thread_join(queue->threads->pdata[i]);
    for (guint i = 0; i < MAX_AHEAD; i++) {
        nb_image_unref(queue->slots[i].image);
        g_clear_error(&queue->slots[i].error);
    }
    g_ptr_array_unref(queue->threads);
    g_cond_clear(&queue->room);
    g_cond_clear(&queue->finished);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}
