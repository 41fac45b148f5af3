/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Allocates frame memory on the device's thread, and finds it again by address. */
#include "engine/opencl/heap.h"

#include "base/error.h"

#define ALLOWED_SECONDS 5.0

typedef struct Request {
    NbFrameHeap *heap;
    gsize size;
    guint8 *memory;
} Request;

static void allocate(gpointer data)
{
    Request *request = data;
    NbFrameHeap *heap = request->heap;
    NbClBuffer block = {.kind = heap->kind};
    g_autoptr(GError) error = NULL;

    if (!nb_cl_buffer_reserve(&block, &heap->queue, request->size, &error)) {
        nb_log("no frame memory: %s", error->message);
        return;
    }
    request->memory = block.pointer;
    g_ptr_array_add(heap->blocks, g_memdup2(&block, sizeof block));
}

static void release(gpointer data)
{
    g_autofree Request *request = data;
    NbClBuffer *block = (NbClBuffer *)nb_frame_heap_find(request->heap, request->memory, 0);

    if (!block)
        return;
    nb_cl_buffer_clear(block, &request->heap->queue);
    g_ptr_array_remove_fast(request->heap->blocks, block);
    g_free(block);
}

static Request *request_new(NbFrameHeap *heap, gsize size, gpointer memory)
{
    const Request request = {heap, size, memory};

    return g_memdup2(&request, sizeof request);
}

gpointer nb_frame_heap_alloc(NbFrameHeap *heap, gsize size)
{
    Request *request;
    gpointer memory;

    if (nb_worker_is_hung(heap->worker))
        return NULL;
    request = request_new(heap, size, NULL);
    if (!nb_worker_call(heap->worker, allocate, request, release, ALLOWED_SECONDS))
        return NULL;
    memory = request->memory;
    g_free(request);
    return memory;
}

void nb_frame_heap_free(NbFrameHeap *heap, gpointer memory)
{
    nb_worker_post(heap->worker, release, request_new(heap, 0, memory), ALLOWED_SECONDS);
}

const NbClBuffer *nb_frame_heap_find(const NbFrameHeap *heap, const guint8 *start, gsize size)
{
    for (guint i = 0; i < heap->blocks->len; i++) {
        const NbClBuffer *block = heap->blocks->pdata[i];
        const guintptr offset = (guintptr)start - (guintptr)block->pointer;

        if (offset < block->size && size <= block->size - offset)
            return block;
    }
    return NULL;
}
