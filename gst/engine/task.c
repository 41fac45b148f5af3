/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sizes up a task, and moves its data between the caller's arrays and the kernels' sheets. */
#include "engine/task.h"

#include "engine/panel.h"

#include <string.h>

/* Rough seconds on one AVX2 thread. They decide how many threads are worth waking, and how items
 * of different sizes compare; the split itself goes by measured times. */
#define SECONDS_PER_OPERATION 0.025e-9
#define SECONDS_PER_NETWORK_OPERATION 0.01e-9
#define SECONDS_PER_SUM 1e-9
#define SECONDS_TO_UNPACK 0.15e-9
#define LEAST_CHUNK_WITH_MARGIN 4

static void task_free(NbJob *job)
{
    NbTask *task = (NbTask *)job;

    nb_task_set_model(task, NULL);
    nb_plan_clear(&task->plan);
    g_free(task->band_sums);
    g_free(task);
}

NbTask *nb_task_new(void)
{
    NbTask *task = g_new0(NbTask, 1);

    nb_job_init(&task->job, task_free);
    nb_plan_init(&task->plan);

    return task;
}

void nb_task_set_model(NbTask *task, NbModel *model)
{
    if (task->model && task->model->model == model)
        return;
    g_clear_pointer(&task->model, nb_packed_unref);
    if (model)
        task->model = nb_packed_get(model);
}

gsize nb_task_item_samples(const NbTask *task, guint item, gsize *first_sample)
{
    if (task->kind == NB_TASK_VECTORS) {
        *first_sample = (gsize)item * NB_VECTORS_PER_ITEM;
        return MIN(NB_VECTORS_PER_ITEM, task->n_vectors - *first_sample);
    }
    *first_sample = nb_plan_item(&task->plan, item)->first_sample;
    return nb_plan_item(&task->plan, item)->strip.n_samples;
}

static double pixel_seconds(const NbMeasuring *measuring)
{
    double seconds = 0;

    for (int pass = 0; pass < NB_N_PASSES; pass++)
        seconds += measuring->n_sums[pass] ? nb_passes[pass].seconds_per_pixel : 0;
    return seconds;
}

/* Sets the row's cells, and returns the seconds that the network takes for them and their
 * surroundings. */
static double plan_network(NbTask *task, guint item)
{
    const NbNetworkUse *use = &task->network;
    NbRow *row = &g_array_index(task->plan.rows, NbRow, item);
    const int side = use->maps[use->n_layers].side;
    double n_rows, n_columns;

    row->cells = nb_row_cells(row, nb_plan_picture(&task->plan, row), use);
    n_rows = use->size ? row->cells.height
                       : (double)row->strip.rect.height * NB_STEP_ONE / use->step / side;
    n_columns =
        row->cells.width + (use->size ? 0 : (double)use->maps[0].reach / use->maps[0].per_cell);
    return n_rows * n_columns * use->operations * SECONDS_PER_NETWORK_OPERATION;
}

void nb_task_prepare(NbTask *task, NbTaskKind kind)
{
    const gboolean measures = kind != NB_TASK_VECTORS;
    const guint n_items = measures
                              ? task->plan.rows->len
                              : (task->n_vectors + NB_VECTORS_PER_ITEM - 1) / NB_VECTORS_PER_ITEM;
    const double per_pixel = measures ? pixel_seconds(&task->measuring) : 0;
    const double per_sample =
        (measures ? (nb_task_n_sums(task) + 1) * SECONDS_PER_SUM : 0) +
        (task->model && kind != NB_TASK_BANDS ? task->model->operations * SECONDS_PER_OPERATION
                                              : 0);
    const NbNetworkUse *use = measures && task->network.network ? &task->network : NULL;
    double *work = nb_job_set_n_items(&task->job, n_items);

    task->kind = kind;
    for (guint item = 0; item < n_items; item++) {
        gsize first_sample;

        work[item + 1] =
            work[item] + per_sample * (double)nb_task_item_samples(task, item, &first_sample);
        if (measures) {
            const NbRow *row = nb_plan_item(&task->plan, item);
            const gboolean direct = nb_format_is_direct(nb_plan_picture(&task->plan, row)->format);

            work[item + 1] += (per_pixel + (direct ? 0 : SECONDS_TO_UNPACK)) *
                              row->strip.rect.width * (row->strip.bottom - row->strip.top);
        }
        if (use) {
            const double seconds = plan_network(task, item);

            work[item + 1] += kind == NB_TASK_BANDS ? 0 : seconds;
        }
    }
    /* Each claim measures its own margin. */
    task->job.cpu.least_chunk = measures && task->measuring.margin ? LEAST_CHUNK_WITH_MARGIN : 1;
    task->job.cpu.work = use && !use->size ? work : NULL;
    task->job.kind =
        (NbJobKind){per_pixel + (use ? use->operations / (use->size ? use->size : use->step) : 0),
                    per_sample, 0};
    if (measures && task->plan.pictures->len == 1) {
        const NbPicture *picture = &g_array_index(task->plan.pictures, NbPicture, 0);

        task->job.kind.shape =
            ((gint64)picture->width * picture->height) * NB_N_FORMATS + picture->format;
    }
    if (kind == NB_TASK_BANDS && (gsize)n_items * nb_task_n_sums(task) >= task->band_room) {
        task->band_room = (gsize)n_items * nb_task_n_sums(task) + 1;
        task->band_sums = g_renew(gint64, task->band_sums, task->band_room);
    }
}

static void transpose(const float *from, gsize from_stride, gsize n_rows, gsize n_columns,
                      float *to, gsize to_stride)
{
    for (gsize column = 0; column < n_columns; column++) {
        for (gsize row = 0; row < n_rows; row++)
            to[column * to_stride + row] = from[row * from_stride + column];
    }
}

static void to_labels(const float *restrict from, gsize n, gint16 *restrict labels)
{
    gsize i = 0;

    /* A fixed count is what the compiler turns into vectors. */
    for (; i + 8 <= n; i += 8) {
        for (gsize j = 0; j < 8; j++)
            labels[i + j] = (gint16)from[i + j];
    }
    for (; i < n; i++)
        labels[i] = (gint16)from[i];
}

void nb_task_emit_results(const NbTask *task, const float *sheet, gsize stride, gsize n,
                          gsize first_sample)
{
    const NbOutput *output = &task->output;
    const gsize n_classes = task->model->scoring->n_classes;

    if (output->labels)
        to_labels(sheet + NB_ROW_LABEL * stride, n, output->labels + first_sample);
    if (output->confidence)
        memcpy(output->confidence + first_sample, sheet + NB_ROW_CONFIDENCE * stride,
               n * sizeof(float));
    if (output->distance)
        memcpy(output->distance + first_sample, sheet + NB_ROW_DISTANCE * stride,
               n * sizeof(float));
    if (output->probabilities)
        transpose(sheet + NB_ROW_CLASSES * stride, stride, n_classes, n,
                  output->probabilities + first_sample * n_classes, n_classes);
}

void nb_task_emit_features(const NbTask *task, const float *features, gsize stride, gsize n,
                           gsize first_sample)
{
    const gsize n_features = task->measuring.n_features;

    if (task->output.features)
        transpose(features, stride, n_features, n,
                  task->output.features + first_sample * n_features, n_features);
}

void nb_task_load_vectors(const NbTask *task, gsize first_sample, gsize n, float *features,
                          gsize stride)
{
    const gsize n_features = task->model->scoring->n_features;

    transpose(task->vectors + first_sample * n_features, n_features, n, n_features, features,
              stride);
}
