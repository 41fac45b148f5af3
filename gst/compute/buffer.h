/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory on and for a device, which grows to fit. Only the device's thread uses these. */
#pragma once

#include "compute/opencl.h"

typedef enum NbClKind {
    NB_CL_PLAIN, /* A buffer object. */
    NB_CL_SVM_FINE,
    NB_CL_SVM_COARSE,
    NB_CL_PINNED, /* Host memory that the device can copy from without the CPU. */
    NB_CL_HOST,   /* Any host memory. */
} NbClKind;

/* Zero but for `kind`, it is empty. */
typedef struct NbClBuffer {
    NbClKind kind;
    gsize size;
    cl_mem object;   /* Plain and pinned. */
    guint8 *pointer; /* All but plain. */
} NbClBuffer;

typedef struct NbClQueue {
    cl_context context;
    cl_command_queue id;
} NbClQueue;

/* These two need the queue to have finished with the buffer. Growing loses the contents. */
gboolean nb_cl_buffer_reserve(NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                              GError **error);
void nb_cl_buffer_clear(NbClBuffer *buffer, const NbClQueue *queue);

gboolean nb_cl_buffer_bind(const NbClBuffer *buffer, cl_kernel kernel, guint index, GError **error);

/* Lends the host the first `size` bytes to overwrite; NULL on failure. */
guint8 *nb_cl_buffer_map(const NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                         GError **error);
gboolean nb_cl_buffer_unmap(const NbClBuffer *buffer, const NbClQueue *queue, guint8 *mapped,
                            GError **error);

/* Neither waits: the host memory must last until the queue has finished. Reading is for plain
 * buffers alone, and replaces the event in `done`. */
gboolean nb_cl_buffer_write(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset,
                            const void *from, gsize size, GError **error);
gboolean nb_cl_buffer_read(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset, void *to,
                           gsize size, cl_event *done, GError **error);
