/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A worker that is a device of this process. */
#include "learn/rbf/worker.h"

/* A gamma that no fit has: it ends the thread. */
#define DISMISSAL 0

typedef struct DeviceWorker {
    NbWorker base;
    const NbDeviceInfo *device;
    NbSamples *samples;
    NbScorerParams params;
    GThread *thread;
    GAsyncQueue *jobs, *outcomes; /* of NbSettings, and of NbOutcome */
} DeviceWorker;

NbOutcome nb_worker_score(NbScorer **scorer, const NbDeviceInfo *device, const NbSamples *samples,
                          const NbScorerParams *params, NbSettings settings)
{
    g_autoptr(GError) error = NULL;
    NbOutcome outcome = {0};

    if (!*scorer)
        *scorer = nb_scorer_new(device, samples, params, &error);
    if (!*scorer || !nb_scorer_score(*scorer, settings, &outcome.score, &error))
        g_strlcpy(outcome.failure, error->message, sizeof outcome.failure);
    return outcome;
}

static gpointer serve(gpointer data)
{
    DeviceWorker *worker = data;
    g_autoptr(NbScorer) scorer = NULL;

    for (;;) {
        g_autofree NbSettings *settings = g_async_queue_pop(worker->jobs);
        NbOutcome outcome;

        if (settings->gamma == DISMISSAL)
            break;
        outcome =
            nb_worker_score(&scorer, worker->device, worker->samples, &worker->params, *settings);
        g_async_queue_push(worker->outcomes, g_memdup2(&outcome, sizeof outcome));
    }
    return NULL;
}

static void give(NbWorker *base, NbSettings settings)
{
    g_async_queue_push(((DeviceWorker *)base)->jobs, g_memdup2(&settings, sizeof settings));
}

static gboolean take(NbWorker *base, NbOutcome *outcome)
{
    g_autofree NbOutcome *ready = g_async_queue_try_pop(((DeviceWorker *)base)->outcomes);

    if (ready)
        *outcome = *ready;
    return ready != NULL;
}

static void dismiss(NbWorker *base, gboolean busy)
{
    DeviceWorker *worker = (DeviceWorker *)base;

    /* OpenCL has no cancel: a thread that hangs in it is left, with all that it may yet touch. */
    if (busy)
        return;
    give(base, (NbSettings){.gamma = DISMISSAL});
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->jobs);
    g_async_queue_unref(worker->outcomes);
    nb_samples_free(worker->samples);
    g_free(worker);
}

NbWorker *nb_device_worker_new(const NbDeviceInfo *device, const NbSamples *samples,
                               const NbScorerParams *params)
{
    DeviceWorker *worker = g_new(DeviceWorker, 1);

    *worker = (DeviceWorker){
        .base = {.may_hang = device->id != NULL, .give = give, .take = take, .dismiss = dismiss},
        .device = device,
        .samples = nb_samples_draw(samples, 1, 0),
        .params = *params,
        .jobs = g_async_queue_new(),
        .outcomes = g_async_queue_new(),
    };
    g_strlcpy(worker->base.name, device->name, sizeof worker->base.name);
    worker->thread = g_thread_new("nb-tune", serve, worker);
    return &worker->base;
}
