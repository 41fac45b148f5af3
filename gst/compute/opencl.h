/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The OpenCL host, for streaming and for training: queues, programs, buffers and launches. All but
 * the listing is for commands on the device's thread. Only built if NB_HAVE_OPENCL. */
#pragma once

#include "compute/device.h"

#include <CL/cl.h>

/* What the NbDeviceInfo of an OpenCL device is the start of. */
typedef struct NbClDriver {
    NbDeviceInfo info;
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;   /* Made on first use, and never released. */
    GHashTable *programs; /* Likewise. */
} NbClDriver;

/* Appends the NbDeviceInfo of each device of each driver to a list that has the CPU's. */
void nb_cl_list_devices(GPtrArray *devices);
/* Afterwards, why it found none. Free it with g_free(). */
char *nb_cl_explain_no_devices(void);

/* TRUE for CL_SUCCESS; otherwise an NB_ERROR_DEVICE that names `call` and the status. */
NB_API gboolean nb_cl_check(cl_int status, const char *call, GError **error);
/* For the calls that return their status. */
#define NB_CL(error, call, ...) nb_cl_check(call(__VA_ARGS__), #call, error)

/* Replaces kernels[i] by the kernel names[i] of an OpenCL C 1.2 `source`, which lasts for ever and
 * is built once for each device and `options`. The error carries the build log. */
NB_API gboolean nb_cl_make_kernels(const NbDeviceInfo *device, const char *source,
                                   const char *options, const char *const *names, guint n,
                                   cl_kernel *kernels, GError **error);
NB_API void nb_cl_release_kernels(cl_kernel *kernels, guint n);
/* Fails if the kernel needs more local memory than the device has. */
gboolean nb_cl_check_fit(const NbDeviceInfo *device, cl_kernel kernel, GError **error);

/* A command that fails, as after a GPU's reset, need only say so in its own event. Events have
 * their price, so a queue keeps those of reads alone unless it `checks_all`. */
typedef struct NbClQueue {
    cl_context context;
    cl_command_queue id;
    gboolean checks_all;
    GArray *events; /* cl_event, since the last nb_cl_finish() */
} NbClQueue;

/* A zeroed queue may be cleared, and so may one that failed to start. */
NB_API gboolean nb_cl_queue_init(NbClQueue *queue, const NbDeviceInfo *device, GError **error);
NB_API void nb_cl_queue_clear(NbClQueue *queue);
/* Waits for all that is enqueued. */
NB_API gboolean nb_cl_finish(const NbClQueue *queue, GError **error);
/* Where the next command is to put its event, or NULL. */
NB_API cl_event *nb_cl_next_event(const NbClQueue *queue, gboolean is_read);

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

static inline gboolean nb_cl_buffer_is_svm(const NbClBuffer *buffer)
{
    return buffer->kind == NB_CL_SVM_FINE || buffer->kind == NB_CL_SVM_COARSE;
}

/* These two need the queue to have finished with the buffer. Growing loses the contents, and a
 * failure leaves it empty. */
NB_API gboolean nb_cl_buffer_reserve(NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                                     GError **error);
NB_API void nb_cl_buffer_clear(NbClBuffer *buffer, const NbClQueue *queue);

/* Lends the host the first `size` bytes to overwrite; NULL on failure. */
guint8 *nb_cl_buffer_map(const NbClBuffer *buffer, const NbClQueue *queue, gsize size,
                         GError **error);
gboolean nb_cl_buffer_unmap(const NbClBuffer *buffer, const NbClQueue *queue, guint8 *mapped,
                            GError **error);

/* Neither waits: the host memory must last until the queue has finished. Reading is for plain
 * buffers alone. */
NB_API gboolean nb_cl_buffer_write(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset,
                                   const void *from, gsize size, GError **error);
NB_API gboolean nb_cl_buffer_read(const NbClBuffer *buffer, const NbClQueue *queue, gsize offset,
                                  void *to, gsize size, GError **error);

/* A value, or with a size of 0 an NbClBuffer. */
typedef struct NbClArgument {
    const void *value;
    gsize size;
} NbClArgument;

#define NB_CL_BUFFER(buffer) ((NbClArgument){&(buffer), 0})
#define NB_CL_VALUE(variable) ((NbClArgument){&(variable), sizeof(variable)})
#define NB_CL_ARGUMENTS(...) ((const NbClArgument[]){__VA_ARGS__, {0}})

typedef struct NbClGrid {
    gsize groups[2], local[2];
} NbClGrid;

/* Keep each kernel's local size fixed, because PoCL compiles again for each new one; and keep each
 * argument to SVM or to buffer objects. */
NB_API gboolean nb_cl_launch(const NbClQueue *queue, cl_kernel kernel, NbClGrid grid,
                             const NbClArgument *arguments, GError **error);
