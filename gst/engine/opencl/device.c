/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens OpenCL devices, and keeps the copies of models on them. */
#include "engine/opencl/device.h"

#include "base/error.h"
#include "engine/opencl/launch.h"

#include <string.h>

/* A first build with a cold cache, on a small and busy machine. */
#define OPENING_SECONDS 120.0
#define MOST_MODELS 64
#define MOST_MODEL_BYTES (256 << 20)

typedef struct Opening {
    const NbDeviceInfo *info;
    NbMemory memory;
    NbWorker *worker;
    NbClDevice *device;
    GError *error;
} Opening;

typedef struct ModelCopy {
    guint64 serial;
    NbClBuffer buffer;
} ModelCopy;

static const NbClKind input_kinds[] = {
    [NB_MEMORY_SVM_FINE] = NB_CL_SVM_FINE,
    [NB_MEMORY_SVM_COARSE] = NB_CL_SVM_COARSE,
    [NB_MEMORY_BUFFER] = NB_CL_PLAIN,
};

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *devices;

static NbClDevice *find_device(const NbDeviceInfo *info, NbMemory memory)
{
    NbClDevice *found = NULL;

    pthread_mutex_lock(&devices_lock);
    for (GSList *link = devices; link; link = link->next) {
        NbClDevice *device = link->data;

        if (device->base.info == info && device->base.memory == memory)
            found = device;
    }
    pthread_mutex_unlock(&devices_lock);
    return found;
}

static void station_init(NbClStation *station, const NbDevice *device)
{
    nb_cl_layout_init(&station->layout);
    station->input.kind = input_kinds[device->memory];
    station->outbox.kind = station->table_outbox.kind = station->inbox.kind =
        device->info->discrete ? NB_CL_PINNED : NB_CL_HOST;
}

static void device_free(NbClDevice *device)
{
    for (NbClStation *station = device->stations; station < device->stations + NB_CL_N_STATIONS;
         station++) {
        NbClBuffer *buffers[] = {&station->input, &station->table, &station->unpacked,
                                 &station->sums, &station->sheet};

        for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
            nb_cl_buffer_clear(buffers[i], &station->queue);
        if (station->queue.id)
            clReleaseCommandQueue(station->queue.id);
        nb_cl_layout_clear(&station->layout);
    }
    nb_cl_kernels_clear(&device->kernels);
    g_free(device);
}

static gboolean start(NbClDevice *device, GError **error)
{
    const NbDeviceInfo *info = device->base.info;
    cl_context context = nb_cl_context(info, error);

    if (!context)
        return FALSE;
    for (int i = 0; i < NB_CL_N_STATIONS; i++) {
        cl_int status;

        device->stations[i].queue =
            (NbClQueue){context, clCreateCommandQueue(context, info->id, 0, &status)};
        if (!nb_cl_check(status, "clCreateCommandQueue", error))
            return FALSE;
    }
    return nb_cl_kernels_init(&device->kernels, info, error) && nb_cl_warm_up(device, error);
}

/* A device that shares the host's memory, but not at fine grain, gets no heap: coarse SVM may not
 * be mapped while the device reads it, and the CPU reads the same frame at the same time. */
static void offer_heap(NbClDevice *device)
{
    const gboolean fine = device->base.memory == NB_MEMORY_SVM_FINE;

    device->heap = (NbFrameHeap){fine ? NB_CL_SVM_FINE : NB_CL_PINNED, device->stations[0].queue,
                                 device->base.worker, g_ptr_array_new()};
    if (fine || device->base.info->discrete)
        device->base.heap = &device->heap;
}

static void open_device(gpointer data)
{
    Opening *opening = data;
    NbClDevice *device;

    /* Another stream's opening may have come first. */
    opening->device = find_device(opening->info, opening->memory);
    if (opening->device)
        return;
    device = g_new0(NbClDevice, 1);
    device->base = (NbDevice){opening->info, opening->memory, opening->worker, NULL};
    for (int i = 0; i < NB_CL_N_STATIONS; i++)
        station_init(&device->stations[i], &device->base);
    if (!start(device, &opening->error)) {
        device_free(device);
        return;
    }
    offer_heap(device);
    nb_log("%s (%s) is ready, with memory %s", opening->info->name, opening->info->description,
           nb_memory_names[opening->memory]);
    pthread_mutex_lock(&devices_lock);
    devices = g_slist_prepend(devices, device);
    pthread_mutex_unlock(&devices_lock);
    opening->device = device;
}

static void opening_free(gpointer data)
{
    Opening *opening = data;

    g_clear_error(&opening->error);
    g_free(opening);
}

/* Fine-grain memory on a discrete GPU is read over the bus, cell by cell. */
static NbMemory fastest_memory(const NbDeviceInfo *info)
{
    return !info->discrete && info->memories & 1U << NB_MEMORY_SVM_FINE ? NB_MEMORY_SVM_FINE
                                                                        : NB_MEMORY_BUFFER;
}

static NbClDevice *open_on_worker(const NbDeviceInfo *info, NbMemory memory, GError **error)
{
    const Opening request = {info, memory, nb_worker_get(info), NULL, NULL};
    Opening *opening;
    NbClDevice *device;

    if (!request.worker) {
        g_set_error(error, NB_ERROR, NB_ERROR_DEVICE, "no thread can be started for it");
        return NULL;
    }
    opening = g_memdup2(&request, sizeof request);
    if (!nb_worker_call(request.worker, open_device, opening, opening_free, OPENING_SECONDS)) {
        g_set_error(error, NB_ERROR, NB_ERROR_DEVICE, "its driver does not answer");
        return NULL;
    }
    device = opening->device;
    if (!device)
        g_propagate_error(error, g_steal_pointer(&opening->error));
    opening_free(opening);
    return device;
}

NbDevice *nb_cl_device_open(const NbDeviceInfo *info, NbMemory memory, GError **error)
{
    NbClDevice *device;

    if (memory == NB_MEMORY_AUTO)
        memory = fastest_memory(info);
    if (!(info->memories & 1U << memory)) {
        g_set_error(error, NB_ERROR, NB_ERROR_DEVICE, "%s (%s) has no %s memory; use memory auto",
                    info->name, info->description, nb_memory_names[memory]);
        return NULL;
    }
    device = find_device(info, memory);
    if (!device)
        device = open_on_worker(info, memory, error);
    if (!device)
        g_prefix_error(error, "%s (%s) cannot start: ", info->name, info->description);
    return device ? &device->base : NULL;
}

/* Makes room for `size` bytes more, by dropping the copies that were used longest ago. */
static void evict_models(NbClDevice *device, gsize size)
{
    for (GList *link = device->models.head; link; link = link->next)
        size += ((ModelCopy *)link->data)->buffer.size;
    while (device->models.length >= MOST_MODELS ||
           (device->models.length > 0 && size > MOST_MODEL_BYTES)) {
        g_autofree ModelCopy *copy = g_queue_pop_tail(&device->models);

        size -= copy->buffer.size;
        nb_cl_buffer_clear(&copy->buffer, &device->stations[0].queue);
    }
}

const NbClBuffer *nb_cl_device_model(NbClDevice *device, const NbPacked *model, GError **error)
{
    const NbClQueue *queue = &device->stations[0].queue;
    ModelCopy *copy;

    for (GList *link = device->models.head; link; link = link->next) {
        copy = link->data;
        if (copy->serial == model->serial) {
            g_queue_unlink(&device->models, link);
            g_queue_push_head_link(&device->models, link);
            return &copy->buffer;
        }
    }
    evict_models(device, model->size);
    copy = g_new0(ModelCopy, 1);
    copy->serial = model->serial;
    if (!nb_cl_buffer_reserve(&copy->buffer, queue, model->size, error) ||
        !NB_CL(error, clEnqueueWriteBuffer, queue->id, copy->buffer.object, CL_TRUE, 0, model->size,
               model->scoring, 0, NULL, NULL) ||
        /* The other queue will read it too, and a blocking write only frees the host's memory. */
        !NB_CL(error, clFinish, queue->id)) {
        nb_cl_buffer_clear(&copy->buffer, queue);
        g_free(copy);
        return NULL;
    }
    g_queue_push_head(&device->models, copy);
    return &copy->buffer;
}
