/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens devices, and takes a range through one in batches, each with a single wait. */
#include "engine/opencl/backend.h"

#include "engine/opencl/device.h"

/* A discrete GPU gets a range in several batches, so that sending one overlaps with the work on the
 * one before; but only of at least this many pixels, or the launches cost more than that saves. */
#define LEAST_OVERLAPPED_PIXELS (1 << 20)

typedef struct Opening {
    const NbDeviceInfo *info;
    NbMemory memory;
    NbClDevice *device;
} Opening;

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *devices;

static gboolean find_device(Opening *opening)
{
    pthread_mutex_lock(&devices_lock);
    for (GSList *link = devices; link; link = link->next) {
        NbClDevice *device = link->data;

        if (device->base.info == opening->info && device->base.memory == opening->memory)
            opening->device = device;
    }
    pthread_mutex_unlock(&devices_lock);
    return opening->device != NULL;
}

static gboolean open_device(NbDeviceCommand *command, gpointer arguments, GError **error)
{
    Opening *opening = arguments;

    /* Another stream's opening may have come first. */
    if (find_device(opening))
        return TRUE;
    nb_command_allow(command, NB_BUILD_SECONDS);
    opening->device = nb_cl_device_new(opening->info, opening->memory, error);
    if (!opening->device || !nb_cl_warm_up(opening->device, error)) {
        g_clear_pointer(&opening->device, nb_cl_device_free);
        return FALSE;
    }
    nb_log("%s (%s) is ready, with memory %s", opening->info->name, opening->info->description,
           nb_memory_names[opening->memory]);
    pthread_mutex_lock(&devices_lock);
    devices = g_slist_prepend(devices, opening->device);
    pthread_mutex_unlock(&devices_lock);
    return TRUE;
}

/* Fine-grain memory on a discrete GPU is read over the bus, cell by cell. */
static NbMemory fastest_memory(const NbDeviceInfo *info)
{
    return !info->discrete && info->memories & 1U << NB_MEMORY_SVM_FINE ? NB_MEMORY_SVM_FINE
                                                                        : NB_MEMORY_BUFFER;
}

NbDevice *nb_cl_open(const NbDeviceInfo *info, NbMemory memory, GError **error)
{
    Opening opening = {info, memory == NB_MEMORY_AUTO ? fastest_memory(info) : memory, NULL};

    if (!(info->memories & 1U << opening.memory)) {
        g_set_error(error, NB_ERROR, NB_ERROR_DEVICE, "%s (%s) has no %s memory; use memory auto",
                    info->name, info->description, nb_memory_names[memory]);
        return NULL;
    }
    if (find_device(&opening) ||
        nb_device_call(info->thread, open_device, &opening, sizeof opening, error))
        return &opening.device->base;
    g_prefix_error(error, "%s (%s) cannot start: ", info->name, info->description);
    return NULL;
}

/* The rows of the sheet that the caller wants back. */
typedef struct Wanted {
    gsize n_results, n_features;
} Wanted;

static Wanted wanted_rows(const NbTask *task)
{
    Wanted wanted = {0};

    if (task->model)
        wanted.n_results =
            NB_ROW_CLASSES + (task->output.probabilities ? task->model->scoring->n_classes : 0);
    if (task->output.features && task->kind == NB_TASK_SAMPLES)
        wanted.n_features = task->measuring.n_features;
    return wanted;
}

static gsize sums_size(const NbTask *task, const NbClLayout *layout)
{
    return (gsize)nb_task_n_sums(task) * layout->params.n_slots * sizeof(gint64);
}

static gboolean reserve(const NbTask *task, NbClBatch *batch, GError **error)
{
    const NbClLayout *layout = &batch->layout;
    const NbClQueue *queue = &batch->queue;
    const gboolean bands = task->kind == NB_TASK_BANDS;
    const Wanted wanted = wanted_rows(task);
    const gsize row_bytes = layout->params.n_columns * sizeof(float);
    const gsize n_features =
        task->model ? task->model->scoring->n_features : task->measuring.n_features;

    return nb_cl_buffer_reserve(&batch->unpacked, queue, layout->unpacked_bytes, error) &&
           nb_cl_buffer_reserve(&batch->maps[0], queue, layout->map_bytes, error) &&
           nb_cl_buffer_reserve(&batch->maps[1], queue, layout->map_bytes, error) &&
           nb_cl_buffer_reserve(&batch->sums, queue, sums_size(task, layout), error) &&
           nb_cl_buffer_reserve(&batch->sheet, queue,
                                bands ? 0 : (layout->params.feature_row + n_features) * row_bytes,
                                error) &&
           nb_cl_buffer_reserve(&batch->staged_output, queue,
                                bands ? sums_size(task, layout)
                                      : (wanted.n_results + wanted.n_features) * row_bytes,
                                error);
}

static gboolean fetch_rows(NbClBatch *batch, gsize first_row, gsize n_rows, gsize to_row,
                           GError **error)
{
    const gsize row_bytes = batch->layout.params.n_columns * sizeof(float);

    return n_rows == 0 || nb_cl_buffer_read(&batch->sheet, &batch->queue, first_row * row_bytes,
                                            batch->staged_output.pointer + to_row * row_bytes,
                                            n_rows * row_bytes, error);
}

static gboolean enqueue(NbClBatch *batch, NbDeviceJob *part, const NbClBuffer *model,
                        GError **error)
{
    NbClDevice *device = (NbClDevice *)part->device;
    const NbTask *task = (const NbTask *)part->job;
    const Wanted wanted = wanted_rows(task);
    const gsize n_sums = sums_size(task, &batch->layout);

    if (!reserve(task, batch, error))
        return FALSE;
    if (task->kind == NB_TASK_VECTORS) {
        if (!nb_cl_upload_vectors(batch, part, error))
            return FALSE;
    } else if (!nb_cl_upload_pictures(device, batch, part, error) ||
               !nb_cl_launch_measuring(device, batch, task->kind == NB_TASK_SAMPLES, error)) {
        return FALSE;
    }
    if (batch->layout.panels->len > 0) {
        const NbClBuffer *network = nb_cl_device_network(device, task->network.network, error);

        if (!network || !nb_cl_launch_network(device, batch, &task->network, network, error))
            return FALSE;
    }
    if (task->kind == NB_TASK_BANDS)
        return n_sums == 0 || nb_cl_buffer_read(&batch->sums, &batch->queue, 0,
                                                batch->staged_output.pointer, n_sums, error);
    return (!model || nb_cl_launch_scoring(device, batch, task->model->scoring, model, error)) &&
           fetch_rows(batch, 0, wanted.n_results, 0, error) &&
           fetch_rows(batch, batch->layout.params.feature_row, wanted.n_features, wanted.n_results,
                      error);
}

static void commit_bands(const NbTask *task, const NbClLayout *layout, const gint64 *sums)
{
    for (guint slot = 0; slot < layout->items.count; slot++) {
        gint64 *band = nb_task_band_sums(task, layout->items.first + slot);

        for (gsize i = 0; i < (gsize)nb_task_n_sums(task); i++)
            band[i] = sums[i * layout->params.n_slots + slot];
    }
}

static void commit_samples(const NbTask *task, const NbClLayout *layout, const float *column)
{
    const Wanted wanted = wanted_rows(task);
    const gsize stride = layout->params.n_columns;

    for (guint i = 0; i < layout->items.count; i++) {
        gsize first_sample;
        const gsize n = nb_task_item_samples(task, layout->items.first + i, &first_sample);

        if (wanted.n_results)
            nb_task_emit_results(task, column, stride, n, first_sample);
        if (wanted.n_features)
            nb_task_emit_features(task, column + wanted.n_results * stride, stride, n,
                                  first_sample);
        column += n;
    }
}

static gboolean collect(NbClBatch *batch, NbDeviceJob *part, GError **error)
{
    const NbTask *task = (const NbTask *)part->job;
    gconstpointer results = batch->staged_output.pointer;

    if (!batch->busy)
        return TRUE;
    if (!nb_cl_finish(&batch->queue, error) || !nb_command_enter(&part->command, error))
        return FALSE;
    if (task->kind == NB_TASK_BANDS)
        commit_bands(task, &batch->layout, results);
    else
        commit_samples(task, &batch->layout, results);
    nb_command_leave(&part->command);
    batch->busy = FALSE;
    return TRUE;
}

static double batch_work(const NbDeviceJob *part, NbRange range)
{
    const NbTask *task = (const NbTask *)part->job;
    gsize n_pixels = 0;

    if (!part->device->info->discrete || task->kind == NB_TASK_VECTORS)
        return G_MAXDOUBLE;
    for (guint item = range.first; item < range.first + range.count; item++) {
        const NbStrip *strip = &nb_plan_item(&task->plan, item)->strip;

        n_pixels += (gsize)strip->rect.width * (strip->bottom - strip->top);
    }
    return nb_range_work(task->job.work, range) /
           (double)CLAMP(n_pixels / LEAST_OVERLAPPED_PIXELS, 1, NB_CL_N_BATCHES);
}

static gboolean run_batches(NbDeviceJob *part, NbRange range, GError **error)
{
    NbClDevice *device = (NbClDevice *)part->device;
    const NbTask *task = (const NbTask *)part->job;
    const gboolean scores = task->model && task->kind != NB_TASK_BANDS;
    const NbClBuffer *model = scores ? nb_cl_device_model(device, task->model, error) : NULL;
    const double most_work = batch_work(part, range);
    guint turn = 0;

    if (scores && !model)
        return FALSE;
    for (; range.count > 0; turn++) {
        NbClBatch *batch = &device->batches[turn % NB_CL_N_BATCHES];

        if (!collect(batch, part, error))
            return FALSE;
        nb_cl_layout_make(&batch->layout, task, range, most_work);
        range.first += batch->layout.items.count;
        range.count -= batch->layout.items.count;
        batch->busy = TRUE;
        if (!enqueue(batch, part, model, error) || !NB_CL(error, clFlush, batch->queue.id))
            return FALSE;
    }
    for (guint i = 0; i < NB_CL_N_BATCHES; i++) {
        if (!collect(&device->batches[(turn + i) % NB_CL_N_BATCHES], part, error))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_cl_work(NbDeviceJob *part, NbRange range, GError **error)
{
    NbClDevice *device = (NbClDevice *)part->device;

    if (run_batches(part, range, error))
        return TRUE;
    /* Other streams may have better luck, so leave the batches as new. */
    for (int i = 0; i < NB_CL_N_BATCHES; i++) {
        clFinish(device->batches[i].queue.id);
        nb_cl_finish(&device->batches[i].queue, NULL);
        device->batches[i].busy = FALSE;
        device->batches[i].table_size = 0;
    }
    return FALSE;
}
