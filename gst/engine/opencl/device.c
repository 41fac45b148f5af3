/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets an OpenCL device up for the engine, and keeps the copies of models on it. */
#include "engine/opencl/device.h"

#define MOST_MODELS 64
#define MOST_MODEL_BYTES (256 << 20)

extern const char nb_cl_source_measure[], nb_cl_source_score[];

typedef struct ModelCopy {
    guint64 serial;
    NbClBuffer buffer;
} ModelCopy;

static const NbClKind input_kinds[] = {
    [NB_MEMORY_SVM_FINE] = NB_CL_SVM_FINE,
    [NB_MEMORY_SVM_COARSE] = NB_CL_SVM_COARSE,
    [NB_MEMORY_BUFFER] = NB_CL_PLAIN,
};

static const NbClShape gpu_shape = {
    .lanes = 1, .span = 1, .rows = 8, .width = 32, .workers = 16, .cells_per_item = 1};
static const NbClShape cpu_shape = {
    .lanes = 8, .span = 4, .rows = 2, .width = 1, .workers = 1, .cells_per_item = 64};

static NbClShape shape_for(const NbDeviceInfo *device)
{
    NbClShape shape = device->automatic ? gpu_shape : cpu_shape;

    while (shape.workers > 1 && (gsize)shape.width * shape.workers > device->max_group_size)
        shape.workers /= 2;
    return shape;
}

/* NVIDIA's OpenCL has no extension for dot products, but takes PTX, which has them from compute
 * capability 6.1. Other drivers refuse these two questions. */
static gboolean has_nvidia_dot(const NbDeviceInfo *info)
{
    enum {
        MAJOR = 0x4000,
        MINOR
    };
    cl_device_id id = ((const NbClDriver *)info)->id;
    cl_uint major, minor;

    return clGetDeviceInfo(id, MAJOR, sizeof major, &major, NULL) == CL_SUCCESS &&
           clGetDeviceInfo(id, MINOR, sizeof minor, &minor, NULL) == CL_SUCCESS &&
           major * 10 + minor >= 61;
}

/* Clang may define the macro of an extension that the device lacks, so the device is asked. */
static const char *choose_dot(const NbDeviceInfo *info)
{
    cl_device_id id = ((const NbClDriver *)info)->id;
    size_t size = 0;

    if (has_nvidia_dot(info))
        return "-DNB_NVIDIA_DOT";
    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    g_autofree char *extensions = g_malloc0(size + 1);

    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    if (strstr(extensions, "cl_arm_integer_dot_product_int8"))
        return "-DNB_ARM_DOT";
    return strstr(extensions, "cl_khr_integer_dot_product") ? "-DNB_KHR_DOT" : "";
}

static gboolean make_kernels(NbClDevice *device, GError **error)
{
    const NbClShape shape = device->shape = shape_for(device->base.info);
    const char *names[NB_CL_N_KERNELS] = {[NB_CL_UNPACK] = "unpack",
                                          "features",
                                          "look",
                                          "convolve",
                                          "pool",
                                          "axes",
                                          "centres",
                                          "labels"};
    g_autofree char *options =
        g_strdup_printf("-DNB_LANES=%d -DNB_SPAN=%d -DNB_ROWS=%d -DNB_WIDTH=%d -DNB_N_WORKERS=%d",
                        shape.lanes, shape.span, shape.rows, shape.width, shape.workers);

    for (int pass = 0; pass < NB_N_PASSES; pass++)
        names[pass] = nb_passes[pass].name;
    return nb_cl_make_kernels(device->base.info, nb_cl_source_measure,
                              choose_dot(device->base.info), names, NB_CL_AXES, device->kernels,
                              error) &&
           nb_cl_make_kernels(device->base.info, nb_cl_source_score, options, names + NB_CL_AXES,
                              NB_CL_N_KERNELS - NB_CL_AXES, device->kernels + NB_CL_AXES, error);
}

NbClDevice *nb_cl_device_new(const NbDeviceInfo *info, NbMemory memory, GError **error)
{
    NbClDevice *device = g_new0(NbClDevice, 1);
    const gboolean fine = memory == NB_MEMORY_SVM_FINE;
    gboolean started = TRUE;

    device->networks = g_hash_table_new(NULL, NULL);
    device->heap = (NbFrameHeap){fine ? NB_CL_SVM_FINE : NB_CL_PINNED, &device->batches[0].queue,
                                 info->thread, g_ptr_array_new_with_free_func(g_free)};
    /* A device that shares the host's memory, but not at fine grain, offers no heap: coarse SVM may
     * not be mapped while the device reads it, and the CPU reads the same frame meanwhile. */
    device->base = (NbDevice){info, memory, fine || info->discrete ? &device->heap : NULL};
    for (NbClBatch *batch = device->batches; batch < device->batches + NB_CL_N_BATCHES; batch++) {
        nb_cl_layout_init(&batch->layout);
        batch->input.kind = input_kinds[memory];
        batch->staged_input.kind = batch->staged_table.kind = batch->staged_output.kind =
            info->discrete ? NB_CL_PINNED : NB_CL_HOST;
        started = started && nb_cl_queue_init(&batch->queue, info, error);
    }
    if (started && make_kernels(device, error))
        return device;
    nb_cl_device_free(device);
    return NULL;
}

void nb_cl_device_free(NbClDevice *device)
{
    for (NbClBatch *batch = device->batches; batch < device->batches + NB_CL_N_BATCHES; batch++) {
        NbClBuffer *buffers[] = {&batch->input, &batch->table,   &batch->unpacked, &batch->sums,
                                 &batch->sheet, &batch->maps[0], &batch->maps[1]};

        for (gsize i = 0; i < G_N_ELEMENTS(buffers); i++)
            nb_cl_buffer_clear(buffers[i], &batch->queue);
        nb_cl_queue_clear(&batch->queue);
        nb_cl_layout_clear(&batch->layout);
    }
    nb_cl_release_kernels(device->kernels, NB_CL_N_KERNELS);
    g_ptr_array_unref(device->heap.blocks);
    g_hash_table_unref(device->networks);
    g_free(device);
}

NbClBuffer *nb_frame_heap_find(const NbFrameHeap *heap, const guint8 *start, gsize size)
{
    for (guint i = 0; i < heap->blocks->len; i++) {
        NbClBuffer *block = heap->blocks->pdata[i];
        const guintptr offset = (guintptr)start - (guintptr)block->pointer;

        if (offset < block->size && size <= block->size - offset)
            return block;
    }
    return NULL;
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
        nb_cl_buffer_clear(&copy->buffer, &device->batches[0].queue);
    }
}

/* It waits, since the other queues will read the copy too. */
static gboolean copy_to_device(NbClDevice *device, NbClBuffer *copy, const void *from, gsize size,
                               GError **error)
{
    const NbClQueue *queue = &device->batches[0].queue;

    if (nb_cl_buffer_reserve(copy, queue, size, error) &&
        nb_cl_buffer_write(copy, queue, 0, from, size, error) && nb_cl_finish(queue, error))
        return TRUE;
    nb_cl_buffer_clear(copy, queue);
    return FALSE;
}

const NbClBuffer *nb_cl_device_network(NbClDevice *device, const NbNetwork *network, GError **error)
{
    NbClBuffer *copy = g_hash_table_lookup(device->networks, network);

    if (!copy) {
        copy = g_new0(NbClBuffer, 1);
        g_hash_table_insert(device->networks, (gpointer)network, copy);
    }
    return copy->size || copy_to_device(device, copy, network->packed, network->packed_size, error)
               ? copy
               : NULL;
}

const NbClBuffer *nb_cl_device_model(NbClDevice *device, const NbPacked *model, GError **error)
{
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
    if (!copy_to_device(device, &copy->buffer, model->scoring, model->size, error)) {
        g_free(copy);
        return NULL;
    }
    g_queue_push_head(&device->models, copy);
    return &copy->buffer;
}
