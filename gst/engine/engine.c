/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's calls: turns each into a task, has it scheduled, and keeps the statistics. */
#include "engine/engine.h"

#include "compute/devices.h"
#include "config.h"
#include "engine/cpu/work.h"
#include "engine/opencl/backend.h"
#include "engine/startup.h"
#include "kernels/cpu.h"

#include <string.h>

/* `auto` loads no driver for a run that is over before one could help. */
#define SECONDS_BEFORE_OPENCL 0.02

struct NbEngine {
    NbScheduler scheduler;
    NbTask *task;
    gboolean awaits_devices;
    guint n_jobs;
    int listed_as[NB_MAX_DEVICES]; /* By device: its place in `stats`, or -1. */

    pthread_mutex_t stats_lock;
    NbEngineStats stats;
    _Atomic(NbDevice *) busiest; /* Of the OpenCL devices that have earned a share. */
};

/* Lists the devices that are new. The CPU is only listed if it is named or has had to stand in. */
static void list_new_devices(NbEngine *engine)
{
    const NbScheduler *scheduler = &engine->scheduler;

    for (guint i = 0; i < scheduler->n_devices; i++) {
        const NbDeviceState *state = &scheduler->devices[i];
        NbDeviceStats *stats;

        if (engine->listed_as[i] >= 0 || (i == 0 && !scheduler->uses_cpu && state->seconds == 0))
            continue;
        engine->listed_as[i] = (int)engine->stats.n_devices++;
        stats = &engine->stats.devices[engine->listed_as[i]];
        g_strlcpy(stats->name, state->device ? state->device->info->name : "cpu",
                  sizeof stats->name);
        stats->memory = state->device ? nb_memory_names[state->device->memory] : NULL;
    }
}

NbEngine *nb_engine_new(const NbEngineParams *params, GError **error)
{
    g_autofree NbEngine *engine = g_new0(NbEngine, 1);

    if (params->n_threads > NB_MAX_THREADS) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE, "%u threads are past the limit of %d",
                    params->n_threads, NB_MAX_THREADS);
        return NULL;
    }
    engine->awaits_devices = nb_devices_are_automatic(params->devices);
    if (engine->awaits_devices)
        nb_scheduler_init(&engine->scheduler, params, TRUE);
    else if (!nb_start_named_devices(&engine->scheduler, params, error))
        return NULL;
    pthread_mutex_init(&engine->stats_lock, NULL);
    memset(engine->listed_as, -1, sizeof engine->listed_as);
    engine->stats.n_threads = engine->scheduler.params.n_threads;
    list_new_devices(engine);
    nb_log("%u threads with %s kernels, %u named OpenCL devices, split %s", engine->stats.n_threads,
           nb_cpu_name(nb_cpu_flags()), engine->scheduler.n_devices - 1,
           nb_split_names[params->split]);
    return g_steal_pointer(&engine);
}

void nb_engine_free(NbEngine *engine)
{
    if (!engine)
        return;
    if (engine->awaits_devices)
        nb_await_automatic_devices(engine->scheduler.params.memory);
    if (engine->task)
        nb_job_unref(&engine->task->job);
    pthread_mutex_destroy(&engine->stats_lock);
    g_free(engine);
}

void nb_engine_get_stats(NbEngine *engine, NbEngineStats *stats)
{
    pthread_mutex_lock(&engine->stats_lock);
    *stats = engine->stats;
    pthread_mutex_unlock(&engine->stats_lock);
}

NbFrameHeap *nb_engine_frame_heap(NbEngine *engine)
{
    const NbDevice *device = atomic_load(&engine->busiest);

    return device ? device->heap : NULL;
}

/* The last task serves again, unless a device still holds it. */
static NbTask *begin_task(NbEngine *engine, NbModel *model, const NbOutput *output)
{
    NbTask *last = engine->task;

    if (!last || nb_job_is_shared(&last->job))
        engine->task = nb_task_new();
    nb_task_set_model(engine->task, model);
    if (last && last != engine->task)
        nb_job_unref(&last->job);
    engine->task->output = *output;
    return engine->task;
}

/* A sample in bands counts for one band's device, each band in turn. */
static gboolean stands_for_sample(const NbEngine *engine, const NbRow *row, guint *band)
{
    const NbStrip *strip = &row->strip;

    if (strip->top == strip->rect.y)
        *band = engine->n_jobs % nb_ceil_div(strip->rect.height, strip->bottom - strip->top);
    return (*band)-- == 0;
}

static void count_job(NbEngine *engine, const NbTask *task)
{
    const NbScheduler *scheduler = &engine->scheduler;
    const NbJob *job = &task->job;
    double work[NB_MAX_DEVICES] = {0};
    guint band = 0;

    list_new_devices(engine);
    for (guint item = 0; item < job->n_items; item++) {
        const int listed = engine->listed_as[job->owners[item]];
        gsize first_sample;
        const gsize n = nb_task_item_samples(task, item, &first_sample);

        work[job->owners[item]] += job->work[item + 1] - job->work[item];
        if (task->kind == NB_TASK_BANDS &&
            !stands_for_sample(engine, nb_plan_item(&task->plan, item), &band))
            continue;
        engine->stats.devices[listed].samples += n;
        if (task->output.devices)
            memset(task->output.devices + first_sample, listed, n);
    }
    for (guint i = 0; i < scheduler->n_devices && job->n_items > 0; i++) {
        if (engine->listed_as[i] >= 0) {
            NbDeviceStats *stats = &engine->stats.devices[engine->listed_as[i]];

            stats->seconds += scheduler->devices[i].seconds;
            stats->share = work[i] / job->work[job->n_items];
            stats->dropped = scheduler->devices[i].dropped;
        }
    }
    engine->n_jobs++;
}

/* The choice stays until that device is dropped, so that upstream is not asked again and again. */
static void choose_busiest(NbEngine *engine)
{
    const NbScheduler *scheduler = &engine->scheduler;
    const NbDevice *current = atomic_load(&engine->busiest);
    NbDevice *chosen = NULL;
    double most = 0;

    for (guint i = 1; i < scheduler->n_devices; i++) {
        const NbDeviceState *state = &scheduler->devices[i];
        const double share =
            state->device == current ? 2 : engine->stats.devices[engine->listed_as[i]].share;

        if (!state->dropped && share > most) {
            most = share;
            chosen = state->device;
        }
    }
    atomic_store(&engine->busiest, chosen);
}

static void run_task(NbEngine *engine, NbTaskKind kind)
{
    NbTask *task = engine->task;

    if (engine->awaits_devices)
        engine->awaits_devices = !nb_adopt_automatic_devices(&engine->scheduler);
    nb_task_prepare(task, kind);
    nb_cpu_prepare(task);
#if NB_HAVE_OPENCL
    task->job.run_on_device = nb_cl_work;
#endif
    if (engine->awaits_devices &&
        engine->stats.devices[0].seconds +
                task->job.work[task->job.n_items] / engine->stats.n_threads >
            SECONDS_BEFORE_OPENCL)
        nb_start_automatic_devices(engine->scheduler.params.memory);
    nb_scheduler_run(&engine->scheduler, &task->job);
    if (kind == NB_TASK_BANDS)
        nb_cpu_finish_bands(task);

    pthread_mutex_lock(&engine->stats_lock);
    count_job(engine, task);
    pthread_mutex_unlock(&engine->stats_lock);
    choose_busiest(engine);
}

static void clear_row(float *table, gsize width, gsize sample)
{
    if (table)
        memset(table + sample * width, 0, width * sizeof(float));
}

static void mark_skipped(const NbTask *task, gsize sample)
{
    const NbOutput *output = &task->output;

    if (output->labels)
        output->labels[sample] = NB_LABEL_SKIPPED;
    if (output->devices)
        output->devices[sample] = 0;
    clear_row(output->confidence, 1, sample);
    clear_row(output->distance, 1, sample);
    clear_row(output->features, task->measuring.n_features, sample);
    if (task->model)
        clear_row(output->probabilities, task->model->model->n_classes, sample);
}

static void run_on_pictures(NbEngine *engine, const NbRecipe *recipe, NbModel *model,
                            const NbInput *input, const NbOutput *output)
{
    NbTask *task = begin_task(engine, model, output);
    gsize first_sample = 0;

    task->measuring = nb_recipe_measuring(recipe);
    nb_recipe_use_network(recipe, &task->network);
    nb_plan_make(&task->plan, input, recipe, &task->measuring);
    run_task(engine, task->plan.banded ? NB_TASK_BANDS : NB_TASK_SAMPLES);

    for (const NbArea *area = input->areas; area < input->areas + input->n_areas; area++) {
        const gsize n = nb_area_n_samples(area, input, recipe);

        for (gsize i = 0; area->wanted && i < n; i++) {
            if (!area->wanted[i])
                mark_skipped(task, first_sample + i);
        }
        first_sample += n;
    }
}

void nb_engine_measure(NbEngine *engine, const NbRecipe *recipe, const NbInput *input,
                       float *features)
{
    run_on_pictures(engine, recipe, NULL, input, &(NbOutput){.features = features});
}

void nb_engine_classify(NbEngine *engine, NbModel *model, const NbInput *input,
                        const NbOutput *output)
{
    run_on_pictures(engine, &model->recipe, model, input, output);
}

void nb_engine_score(NbEngine *engine, NbModel *model, const float *features, gsize n_samples,
                     const NbOutput *output)
{
    NbTask *task = begin_task(engine, model, output);

    task->vectors = features;
    task->n_vectors = n_samples;
    run_task(engine, NB_TASK_VECTORS);
    if (output->features && output->features != features)
        memcpy(output->features, features, n_samples * model->n_features * sizeof(float));
}
