/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a range through the device in batches, each with a single wait, and commits the results. */
#include "engine/opencl/work.h"

#include "engine/opencl/launch.h"
#include "engine/opencl/upload.h"

/* A discrete GPU gets a range in several batches, so that sending one overlaps with the work on the
 * one before; but only of at least this many pixels, or the launches cost more than that saves. */
#define LEAST_OVERLAPPED_PIXELS (1 << 20)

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
    return (gsize)nb_task_n_sums(task) * layout->batch.n_slots * sizeof(gint64);
}

static gboolean reserve(const NbTask *task, NbClStation *station, GError **error)
{
    const NbClLayout *layout = &station->layout;
    const NbClQueue *queue = &station->queue;
    const gboolean bands = task->kind == NB_TASK_BANDS;
    const Wanted wanted = wanted_rows(task);
    const gsize row_bytes = layout->batch.n_columns * sizeof(float);
    const gsize n_features =
        task->model ? task->model->scoring->n_features : task->measuring.n_features;

    return nb_cl_buffer_reserve(&station->unpacked, queue, layout->unpacked_bytes, error) &&
           nb_cl_buffer_reserve(&station->sums, queue, sums_size(task, layout), error) &&
           nb_cl_buffer_reserve(&station->sheet, queue,
                                bands ? 0 : (layout->batch.feature_row + n_features) * row_bytes,
                                error) &&
           nb_cl_buffer_reserve(&station->inbox, queue,
                                bands ? sums_size(task, layout)
                                      : (wanted.n_results + wanted.n_features) * row_bytes,
                                error);
}

static gboolean fetch_rows(NbClStation *station, gsize first_row, gsize n_rows, gsize to_row,
                           GError **error)
{
    const gsize row_bytes = station->layout.batch.n_columns * sizeof(float);

    return n_rows == 0 || nb_cl_buffer_read(&station->sheet, &station->queue, first_row * row_bytes,
                                            station->inbox.pointer + to_row * row_bytes,
                                            n_rows * row_bytes, &station->fetched, error);
}

static gboolean enqueue(NbClStation *station, NbTicket *ticket, const NbClBuffer *model,
                        GError **error)
{
    NbClDevice *device = (NbClDevice *)ticket->device;
    const NbTask *task = (const NbTask *)ticket->job;
    const Wanted wanted = wanted_rows(task);
    const gsize n_sums = sums_size(task, &station->layout);

    if (!reserve(task, station, error))
        return FALSE;
    if (task->kind == NB_TASK_VECTORS) {
        if (!nb_cl_upload_vectors(station, ticket, error))
            return FALSE;
    } else if (!nb_cl_upload_pictures(device, station, ticket, error) ||
               !nb_cl_launch_measuring(device, station, task->kind == NB_TASK_SAMPLES, error)) {
        return FALSE;
    }
    if (task->kind == NB_TASK_BANDS)
        return n_sums == 0 ||
               nb_cl_buffer_read(&station->sums, &station->queue, 0, station->inbox.pointer, n_sums,
                                 &station->fetched, error);
    return (!model || nb_cl_launch_scoring(device, station, task->model->scoring, model, error)) &&
           fetch_rows(station, 0, wanted.n_results, 0, error) &&
           fetch_rows(station, station->layout.batch.feature_row, wanted.n_features,
                      wanted.n_results, error);
}

static void commit_bands(const NbTask *task, const NbClLayout *layout, const gint64 *sums)
{
    for (guint slot = 0; slot < layout->items.count; slot++) {
        gint64 *band = nb_task_band_sums(task, layout->items.first + slot);

        for (gsize i = 0; i < (gsize)nb_task_n_sums(task); i++)
            band[i] = sums[i * layout->batch.n_slots + slot];
    }
}

static void commit_samples(const NbTask *task, const NbClLayout *layout, const float *column)
{
    const Wanted wanted = wanted_rows(task);
    const gsize stride = layout->batch.n_columns;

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

/* clFinish() need not report a command that failed, as after a GPU's reset; its event does. */
static gboolean finish(NbClStation *station, GError **error)
{
    const gboolean done = station->fetched ? NB_CL(error, clWaitForEvents, 1, &station->fetched)
                                           : NB_CL(error, clFinish, station->queue.id);

    g_clear_pointer(&station->fetched, clReleaseEvent);
    return done;
}

static gboolean collect(NbClStation *station, NbTicket *ticket, GError **error)
{
    const NbTask *task = (const NbTask *)ticket->job;
    gconstpointer results = station->inbox.pointer;

    if (!station->busy)
        return TRUE;
    if (!finish(station, error) || !nb_ticket_enter(ticket, error))
        return FALSE;
    if (task->kind == NB_TASK_BANDS)
        commit_bands(task, &station->layout, results);
    else
        commit_samples(task, &station->layout, results);
    nb_ticket_leave(ticket);
    station->busy = FALSE;
    return TRUE;
}

static double batch_work(const NbTicket *ticket, NbRange range)
{
    const NbTask *task = (const NbTask *)ticket->job;
    gsize n_pixels = 0;

    if (!ticket->device->info->discrete || task->kind == NB_TASK_VECTORS)
        return G_MAXDOUBLE;
    for (guint item = range.first; item < range.first + range.count; item++) {
        const NbStrip *strip = &nb_plan_item(&task->plan, item)->strip;

        n_pixels += (gsize)strip->rect.width * (strip->bottom - strip->top);
    }
    return nb_range_work(task->job.work, range) /
           (double)CLAMP(n_pixels / LEAST_OVERLAPPED_PIXELS, 1, NB_CL_N_STATIONS);
}

static gboolean run_batches(NbTicket *ticket, NbRange range, GError **error)
{
    NbClDevice *device = (NbClDevice *)ticket->device;
    const NbTask *task = (const NbTask *)ticket->job;
    const gboolean scores = task->model && task->kind != NB_TASK_BANDS;
    const NbClBuffer *model = scores ? nb_cl_device_model(device, task->model, error) : NULL;
    const double most_work = batch_work(ticket, range);
    guint turn = 0;

    if (scores && !model)
        return FALSE;
    for (; range.count > 0; turn++) {
        NbClStation *station = &device->stations[turn % NB_CL_N_STATIONS];

        if (!collect(station, ticket, error))
            return FALSE;
        nb_cl_layout_make(&station->layout, task, range, most_work);
        range.first += station->layout.items.count;
        range.count -= station->layout.items.count;
        station->busy = TRUE;
        if (!enqueue(station, ticket, model, error) || !NB_CL(error, clFlush, station->queue.id))
            return FALSE;
    }
    for (guint i = 0; i < NB_CL_N_STATIONS; i++) {
        if (!collect(&device->stations[(turn + i) % NB_CL_N_STATIONS], ticket, error))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_cl_work(NbTicket *ticket, NbRange range, GError **error)
{
    NbClDevice *device = (NbClDevice *)ticket->device;

    if (run_batches(ticket, range, error))
        return TRUE;
    /* Other streams may have better luck, so leave the stations as new. */
    for (int i = 0; i < NB_CL_N_STATIONS; i++) {
        clFinish(device->stations[i].queue.id);
        g_clear_pointer(&device->stations[i].fetched, clReleaseEvent);
        device->stations[i].busy = FALSE;
        device->stations[i].table_size = 0;
    }
    return FALSE;
}
