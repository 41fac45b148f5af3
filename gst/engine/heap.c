/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Allocates frame memory on its device's thread. Without OpenCL there is never a heap. */
#include "config.h"
#include "engine/engine.h"

#if NB_HAVE_OPENCL
#include "engine/opencl/device.h"

typedef struct Request {
    NbFrameHeap *heap;
    gsize size;
    guint8 *memory;
} Request;

static gboolean allocate(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    Request *request = arguments;
    NbClBuffer block = {.kind = request->heap->kind};

    if (!nb_cl_buffer_reserve(&block, request->heap->queue, request->size, error))
        return FALSE;
    request->memory = block.pointer;
    g_ptr_array_add(request->heap->blocks, g_memdup2(&block, sizeof block));
    return TRUE;
}

static gboolean release(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    const Request *request = arguments;
    NbClBuffer *block = nb_frame_heap_find(request->heap, request->memory, 0);

    nb_cl_buffer_clear(block, request->heap->queue);
    return g_ptr_array_remove_fast(request->heap->blocks, block);
}
#endif

gpointer nb_frame_heap_alloc(NbFrameHeap *heap, gsize size)
{
#if NB_HAVE_OPENCL
    g_autoptr(GError) error = NULL;
    Request request = {heap, size, NULL};

    if (nb_device_call(heap->thread, allocate, &request, sizeof request, &error))
        return request.memory;
    nb_log("no frame memory: %s", error->message);
#endif
    return NULL;
}

void nb_frame_heap_free(NbFrameHeap *heap, gpointer memory)
{
#if NB_HAVE_OPENCL
    nb_device_post(heap->thread, release, &(Request){heap, 0, memory}, sizeof(Request));
#endif
}
