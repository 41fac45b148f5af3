/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes strips from sums to features, and gathers their samples into full batches for scoring. */
#include "engine/cpu/work.h"

#include "compute/thread.h"
#include "engine/cpu/measure.h"
#include "engine/cpu/network.h"
#include "kernels/kernels.h"

#include <string.h>

/* Features are made for this many samples at a time. */
#define PIECE 64
#define MOST_SLICES 4
/* Room for a piece, behind what was too little for a batch. */
#define COLUMNS (NB_MAX_BATCH + PIECE + NB_MAX_LANES)

/* Samples whose features wait to be scored. */
typedef struct Queue {
    const NbTask *task;
    const NbKernels *kernels;
    int n_features;
    float *features; /* [feature][COLUMNS] */
    float *sheet;
    gsize samples[COLUMNS];
    int length;
    NbNetworkRun network;
    const NbRow *last_row; /* Of those that are to come. */
} Queue;

static void queue_init(Queue *queue, const NbTask *task)
{
    const NbScoring *scoring = task->model ? task->model->scoring : NULL;

    queue->task = task;
    queue->kernels = nb_kernels();
    queue->n_features = scoring ? scoring->n_features : task->measuring.n_features;
    queue->features = nb_scratch(NB_SCRATCH_FEATURES, sizeof(float) * COLUMNS * queue->n_features);
    queue->sheet = scoring ? nb_scratch(NB_SCRATCH_SHEET,
                                        sizeof(float) * queue->kernels->batch * scoring->n_rows)
                           : NULL;
    queue->length = 0;
    queue->network.panel.n_rows = 0;
    queue->last_row = NULL;
}

static void score_batch(Queue *queue, int first, int n)
{
    const gsize *samples = queue->samples + first;

    queue->kernels->score(queue->task->model->scoring, queue->features + first, COLUMNS,
                          queue->sheet);
    for (int start = 0, end; start < n; start = end) {
        /* Samples ascend, so the last tells whether there is a gap. */
        end = samples[n - 1] - samples[start] == (gsize)(n - 1 - start) ? n : start + 1;
        while (end < n && samples[end] == samples[end - 1] + 1)
            end++;
        nb_task_emit_results(queue->task, queue->sheet + start, queue->kernels->batch, end - start,
                             samples[start]);
    }
}

/* Takes in the `n` samples whose features were just written behind the others. */
static void queue_push(Queue *queue, gsize first_sample, int n)
{
    const int batch = queue->kernels->batch;
    int scored = 0;

    if (queue->task->kind != NB_TASK_VECTORS)
        nb_task_emit_features(queue->task, queue->features + queue->length, COLUMNS, n,
                              first_sample);
    if (!queue->sheet)
        return;
    for (int i = 0; i < n; i++)
        queue->samples[queue->length + i] = first_sample + i;
    queue->length += n;
    for (; scored + batch <= queue->length; scored += batch)
        score_batch(queue, scored, batch);
    queue->length -= scored;
    if (scored == 0 || queue->length == 0)
        return;
    memcpy(queue->samples, queue->samples + scored, queue->length * sizeof(gsize));
    for (float *row = queue->features; row < queue->features + (gsize)queue->n_features * COLUMNS;
         row += COLUMNS)
        memcpy(row, row + scored, queue->length * sizeof(float));
}

static void queue_flush(Queue *queue)
{
    if (queue->length > 0)
        score_batch(queue, 0, queue->length);
}

/* `sums` are those of the row above, the row itself and the row below. */
static void push_row(Queue *queue, const NbRow *row, float *const *sums, gsize stride)
{
    const NbMeasuring *measuring = &queue->task->measuring;
    const NbPicture *picture = nb_plan_picture(&queue->task->plan, row);
    const NbCorrection colour = nb_picture_correction(picture);
    const NbStrip *strip = &row->strip;
    const NbNetworkUse *use = &queue->task->network;
    float centres[PIECE] = {0};

    if (use->network)
        nb_network_advance(&queue->network, use, &queue->task->plan, row,
                           queue->last_row ? queue->last_row : row);
    for (int first = 0; first < strip->n_samples; first += PIECE) {
        const int slot = first + strip->margin;
        const NbFeatureRun run = {
            .n_samples = MIN(PIECE, strip->n_samples - first),
            .above = sums[0] + slot,
            .sums = sums[1] + slot,
            .below = sums[2] + slot,
            .stride = (ptrdiff_t)stride,
            .centres_x = centres,
            .centre_y = nb_centre(strip->rect.y, strip->rect.height),
            .size = {(float)picture->width, (float)picture->height},
            .features = queue->features + queue->length,
            .feature_stride = COLUMNS,
        };

        for (int i = 0; i < run.n_samples && measuring->sets & 1 << NB_SET_POSITION; i++) {
            const NbRect sample = nb_strip_slot(strip, slot + i);

            centres[i] = nb_centre(sample.x, sample.width);
        }
        queue->kernels->features(measuring, &colour, &run);
        if (use->network)
            nb_network_features(&queue->network, row, first, run.n_samples, run.features, COLUMNS);
        queue_push(queue, row->first_sample + first, run.n_samples);
    }
}

/* An odd number of cache lines, so that a column is spread over the cache's sets. */
static gsize sums_stride(const NbRow *row)
{
    return (gsize)((nb_ceil_div(nb_strip_slots(&row->strip), NB_MAX_LANES) + 1) | 1) * NB_MAX_LANES;
}

static void work_on_samples(const NbTask *task, guint first, guint count)
{
    const NbPlan *plan = &task->plan;
    Queue queue;

    queue_init(&queue, task);
    queue.last_row = nb_plan_item(plan, first + count - 1);
    for (guint item = first; item < first + count; item++) {
        const NbRow *row = nb_plan_item(plan, item);
        const int margin = row->strip.margin, n_tables = 1 + 2 * margin;
        const gsize stride = sums_stride(row);
        const gsize table_size = stride * MAX(nb_task_n_sums(task), 1);
        float *tables = nb_scratch(NB_SCRATCH_SUMS, n_tables * table_size * sizeof(float));
        float *sums[3];

        /* With a margin, three tables take turns, and the row before may have left two of them. */
        for (int i = 0; i < 3; i++) {
            const NbRow measured = nb_row_neighbour(row, (i - 1) * margin);
            const NbTurn turn = {item == first && (i == 0 || !margin),
                                 item == first + count - 1 && i == 2};

            sums[i] = tables + (item + i) % n_tables * table_size;
            if (i == 2 || (margin && (item == first || !nb_row_follows(row, row - 1))))
                nb_measure_row(&task->measuring, nb_plan_picture(plan, row), &measured, turn,
                               sums[i], stride);
        }
        push_row(&queue, row, sums, stride);
    }
    queue_flush(&queue);
}

static void work_on_bands(const NbTask *task, guint first, guint count)
{
    for (guint item = first; item < first + count; item++) {
        const NbRow *row = nb_plan_item(&task->plan, item);

        nb_measure_band(&task->measuring, nb_plan_picture(&task->plan, row), row,
                        (NbTurn){item == first, item == first + count - 1},
                        nb_task_band_sums(task, item));
    }
}

static void work_on_vectors(const NbTask *task, guint first, guint count)
{
    Queue queue;

    G_STATIC_ASSERT(NB_VECTORS_PER_ITEM <= PIECE);
    queue_init(&queue, task);
    for (guint item = first; item < first + count; item++) {
        gsize first_sample;
        const gsize n = nb_task_item_samples(task, item, &first_sample);

        nb_task_load_vectors(task, first_sample, n, queue.features + queue.length, COLUMNS);
        queue_push(&queue, first_sample, (int)n);
    }
    queue_flush(&queue);
}

static void work(NbLoop *loop, guint first, guint count)
{
    static void (*const by_kind[])(const NbTask *, guint, guint) = {
        [NB_TASK_SAMPLES] = work_on_samples,
        [NB_TASK_BANDS] = work_on_bands,
        [NB_TASK_VECTORS] = work_on_vectors,
    };
    const NbTask *task = (const NbTask *)loop;

    by_kind[task->kind](task, first, count);
}

/* A slice is some of a row's tiles. Each would measure a margin of its own, so then there is one.
 */
static guint count_slices(const NbTask *task)
{
    int widest = 0;

    if (task->kind != NB_TASK_SAMPLES || task->measuring.margin || task->network.network)
        return 1;
    for (guint item = 0; item < task->job.n_items; item++)
        widest = MAX(widest, nb_plan_item(&task->plan, item)->strip.n_samples);
    return CLAMP(nb_ceil_div(widest, nb_kernels()->batch), 1, MOST_SLICES);
}

static void work_on_slice(NbLoop *loop, guint item, guint slice)
{
    const NbTask *task = (const NbTask *)loop;
    const NbRow *whole = nb_plan_item(&task->plan, item);
    /* In whole batches, since scoring part of one takes as long. */
    const int batch = nb_kernels()->batch;
    const int n = nb_ceil_div(whole->strip.n_samples, (int)loop->n_slices * batch) * batch;
    const NbRow row = nb_row_part(whole, (int)slice * n, n);
    const gsize stride = sums_stride(&row);
    float *sums =
        nb_scratch(NB_SCRATCH_SUMS, stride * MAX(nb_task_n_sums(task), 1) * sizeof(float));
    Queue queue;

    if (row.strip.n_samples == 0)
        return;
    queue_init(&queue, task);
    nb_measure_row(&task->measuring, nb_plan_picture(&task->plan, &row), &row, (NbTurn){TRUE, TRUE},
                   sums, stride);
    push_row(&queue, &row, (float *const[]){sums, sums, sums}, stride);
    queue_flush(&queue);
}

void nb_cpu_prepare(NbTask *task)
{
    task->job.cpu.run = work;
    task->job.cpu.run_slice = work_on_slice;
    task->job.cpu.n_slices = count_slices(task);
}

void nb_cpu_finish_bands(const NbTask *task)
{
    const NbMeasuring *measuring = &task->measuring;
    const gsize n_sums = nb_task_n_sums(task);
    gint64 *totals = nb_scratch(NB_SCRATCH_TOTALS, (n_sums + 1) * sizeof(gint64));
    /* One sample a table: the spare lanes read on into the next sums, and are ignored. */
    float *table = nb_scratch(NB_SCRATCH_SUMS, (n_sums + NB_MAX_LANES) * sizeof(float));
    float *const sums[3] = {table, table, table};
    Queue queue;

    queue_init(&queue, task);
    for (guint item = 0; item < task->job.n_items; item++) {
        const NbRow *row = nb_plan_item(&task->plan, item);
        const gint64 *band = nb_task_band_sums(task, item);

        if (row->strip.top == row->strip.rect.y)
            memset(totals, 0, n_sums * sizeof(gint64));
        for (gsize block = 0; block < n_sums; block += measuring->block_sums) {
            for (int i = 0; i < measuring->block_sums; i++)
                totals[block + i] =
                    nb_combine(i, measuring->cell_sums, totals[block + i], band[block + i]);
        }
        if (row->strip.bottom < row->strip.rect.y + row->strip.rect.height)
            continue;
        for (gsize i = 0; i < n_sums; i++)
            table[i] = (float)totals[i];
        push_row(&queue, row, sums, 1);
    }
    queue_flush(&queue);
}
