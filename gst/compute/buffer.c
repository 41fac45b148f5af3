/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffer objects, shared virtual memory and pinned memory behind one set of calls. */
#include "compute/opencl.h"

#define ALIGNMENT 128 /* The most that clSVMAlloc() takes. */
#define GRANULE 4096
#define MOST_SPARE (8 << 20)

static guint8 *map_object(cl_mem object, const NbClQueue *queue, cl_map_flags flags, gsize size,
                          GError **error)
{
    cl_int status;
    guint8 *mapped =
        clEnqueueMapBuffer(queue->id, object, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);

    return nb_cl_check(status, "clEnqueueMapBuffer", error) ? mapped : NULL;
}

static gboolean allocate(NbClBuffer *buffer, const NbClQueue *queue, gsize size, GError **error)
{
    const gboolean pinned = buffer->kind == NB_CL_PINNED;
    cl_int status;

    if (buffer->kind == NB_CL_HOST) {
        buffer->pointer = g_try_malloc(size);
        return buffer->pointer || nb_cl_check(CL_OUT_OF_HOST_MEMORY, "malloc", error);
    }
    if (nb_cl_buffer_is_svm(buffer)) {
        const cl_svm_mem_flags grain =
            buffer->kind == NB_CL_SVM_FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;

        buffer->pointer = clSVMAlloc(queue->context, CL_MEM_READ_WRITE | grain, size, ALIGNMENT);
        return buffer->pointer ||
               nb_cl_check(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc", error);
    }
    buffer->object =
        clCreateBuffer(queue->context, CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0),
                       size, NULL, &status);
    if (!nb_cl_check(status, "clCreateBuffer", error))
        return FALSE;
    /* OpenCL has no word for pinned memory; drivers give it for a buffer that stays mapped. */
    if (pinned)
        buffer->pointer =
            map_object(buffer->object, queue, CL_MAP_READ | CL_MAP_WRITE, size, error);
    return !pinned || buffer->pointer;
}

void nb_cl_buffer_clear(NbClBuffer *buffer, const NbClQueue *queue)
{
    if (buffer->kind == NB_CL_HOST)
        g_free(buffer->pointer);
    else if (buffer->pointer && nb_cl_buffer_is_svm(buffer))
        clSVMFree(queue->context, buffer->pointer);
    else if (buffer->pointer && nb_cl_buffer_unmap(buffer, queue, buffer->pointer, NULL))
        clFinish(queue->id);
    if (buffer->object)
        clReleaseMemObject(buffer->object);
    *buffer = (NbClBuffer){.kind = buffer->kind};
}

gboolean nb_cl_buffer_reserve(NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                              GError **error)
{
    /* A share that creeps upwards should not allocate on every frame. */
    const gsize roomy =
        (MAX(size, buffer->size + MIN(buffer->size / 2, MOST_SPARE)) / GRANULE + 1) * GRANULE;

    if (buffer->size > 0 && size <= buffer->size)
        return TRUE;
    nb_cl_buffer_clear(buffer, queue);
    if (!allocate(buffer, queue, roomy, error)) {
        nb_cl_buffer_clear(buffer, queue);
        return FALSE;
    }
    buffer->size = roomy;
    return TRUE;
}

guint8 *nb_cl_buffer_map(const NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                         GError **error)
{
    if (buffer->kind == NB_CL_PLAIN)
        return map_object(buffer->object, queue, CL_MAP_WRITE_INVALIDATE_REGION, size, error);
    if (buffer->kind == NB_CL_SVM_COARSE &&
        !NB_CL(error, clEnqueueSVMMap, queue->id, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
               buffer->pointer, size, 0, NULL, NULL))
        return NULL;
    return buffer->pointer;
}

gboolean nb_cl_buffer_unmap(const NbClBuffer *buffer, const NbClQueue *queue, guint8 *mapped,
                            GError **error)
{
    if (buffer->object)
        return NB_CL(error, clEnqueueUnmapMemObject, queue->id, buffer->object, mapped, 0, NULL,
                     NULL);
    return buffer->kind != NB_CL_SVM_COARSE ||
           NB_CL(error, clEnqueueSVMUnmap, queue->id, mapped, 0, NULL, NULL);
}

gboolean nb_cl_buffer_write(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset,
                            const void *from, gsize size, GError **error)
{
    if (nb_cl_buffer_is_svm(buffer))
        return NB_CL(error, clEnqueueSVMMemcpy, queue->id, CL_FALSE, buffer->pointer + offset, from,
                     size, 0, NULL, NULL);
    return NB_CL(error, clEnqueueWriteBuffer, queue->id, buffer->object, CL_FALSE, offset, size,
                 from, 0, NULL, nb_cl_next_event(queue, FALSE));
}

gboolean nb_cl_buffer_read(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset, void *to,
                           gsize size, GError **error)
{
    return NB_CL(error, clEnqueueReadBuffer, queue->id, buffer->object, CL_FALSE, offset, size, to,
                 0, NULL, nb_cl_next_event(queue, TRUE));
}
