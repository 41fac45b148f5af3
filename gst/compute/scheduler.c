/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calling thread's side of a job: splits it, does the CPU's part, and covers for the devices.
 */
#include "compute/scheduler.h"

#include "base/resources.h"

#include <math.h>
#include <string.h>

/* A device is hung at this many times its last timing; before it has one, at this many times the
 * job's rough time on one thread. */
#define LATENESS 20.0
#define FIRST_LATENESS 2000.0

/* The CPU takes over what a device has not begun by this many times the expected finish. */
#define PATIENCE 1.5
#define LEAST_PATIENCE_SECONDS 200e-6

/* Where neighbouring items share work, starting a run costs as much as a few items. */
#define LEAST_RUN_OF_NEIGHBOURS 32

#define SPIN_SECONDS 500e-6
#define WATCH_SECONDS 0.05

void nb_scheduler_init(NbScheduler *scheduler, const NbEngineParams *params, gboolean uses_cpu)
{
    *scheduler = (NbScheduler){.params = *params, .uses_cpu = uses_cpu, .n_devices = 1};
    scheduler->params.devices = NULL;
    scheduler->n_cores = nb_cpu_count();
    if (params->n_threads == 0)
        scheduler->params.n_threads = scheduler->n_cores;
}

void nb_scheduler_add_device(NbScheduler *scheduler, NbDevice *device)
{
    scheduler->devices[scheduler->n_devices++].device = device;
}

static guint present_devices(const NbScheduler *scheduler)
{
    guint present = 0;

    for (guint i = 1; i < scheduler->n_devices; i++)
        present |= (guint)!scheduler->devices[i].dropped << i;
    return present | (scheduler->uses_cpu || !present);
}

static void forget_if_changed(NbScheduler *scheduler, const NbJobKind *kind)
{
    if (kind->per_pixel == scheduler->kind.per_pixel &&
        kind->per_sample == scheduler->kind.per_sample && kind->shape == scheduler->kind.shape)
        return;
    scheduler->kind = *kind;
    scheduler->learner = (NbLearner){0};
    for (guint i = 0; i < scheduler->n_devices; i++)
        scheduler->devices[i].seconds_per_work = 0;
}

static void split_fixed(NbSplit *split, guint present, double device_share)
{
    double shares[NB_MAX_DEVICES] = {1 - device_share};

    for (guint i = 1; i < split->n_devices; i++)
        shares[i] = present & 1 ? device_share / __builtin_popcount(present >> 1) : 1;
    nb_split_by_shares(split, shares);
}

/* Gives the time after which the CPU takes over what is not yet claimed. */
static double split_job(NbScheduler *scheduler, NbJob *job, guint present)
{
    double expected = 0;

    nb_split_init(&job->split, job->n_items, job->work, present, scheduler->params.n_threads);
    job->split.least_run = job->cpu.work ? LEAST_RUN_OF_NEIGHBOURS : 1;
    if (scheduler->params.split == NB_SPLIT_FIXED)
        split_fixed(&job->split, present, scheduler->params.device_share);
    else if (scheduler->params.split == NB_SPLIT_TWO_PHASE)
        nb_split_two_phase(&job->split);
    else
        expected = nb_learner_split(&scheduler->learner, &job->split);
    return expected > 0 && present & 1 ? PATIENCE * expected + LEAST_PATIENCE_SECONDS : INFINITY;
}

static void send_devices(NbScheduler *scheduler, NbJob *job)
{
    for (guint i = 1; i < job->split.n_devices; i++) {
        const NbAssignment *assignment = &job->split.assignments[i];
        const NbDeviceState *state = &scheduler->devices[i];

        if (assignment->present && (job->split.learning || assignment->span.count > 0))
            nb_job_send(job, i, state->device,
                        state->seconds_per_work > 0 ? LATENESS * state->seconds_per_work
                                                    : FIRST_LATENESS);
    }
}

/* A discrete GPU's thread keeps a core busy, copying for the driver and waiting awake in it. A CPU
 * thread on the same core would hold up both. */
static guint count_free_cores(const NbScheduler *scheduler, const NbJob *job)
{
    guint n_free = scheduler->n_cores;

    for (guint i = 1; i < scheduler->n_devices && n_free > 1; i++)
        n_free -= job->device_jobs[i].open && scheduler->devices[i].device->info->discrete;
    return n_free;
}

/* Lets go of the job's lock meanwhile. */
static void run_on_cpu(NbScheduler *scheduler, NbJob *job, NbRange range)
{
    const guint n_cores = count_free_cores(scheduler, job), n_threads = scheduler->params.n_threads;
    double started;

    if (range.count == 0)
        return;
    pthread_mutex_unlock(&job->lock);
    started = nb_now();
    nb_pool_run(&job->cpu, range, nb_range_work(job->work, range),
                n_cores < scheduler->n_cores ? MIN(n_threads, n_cores) : n_threads, n_cores);
    memset(job->owners + range.first, 0, range.count);
    scheduler->devices[0].seconds += nb_now() - started;
    nb_lock(&job->lock);
}

static void watch_devices(NbScheduler *scheduler, NbJob *job, double patience)
{
    for (guint i = 1; i < job->split.n_devices; i++) {
        if (!job->device_jobs[i].open)
            continue;
        if (nb_device_is_hung(scheduler->devices[i].device->info->thread)) {
            nb_job_recall(job, i, TRUE);
        } else if (nb_now() > job->started + patience) {
            nb_job_recall(job, i, FALSE);
            run_on_cpu(scheduler, job, nb_split_take_span(&job->split, i));
        }
    }
}

static void wait_for_devices(NbScheduler *scheduler, NbJob *job, double patience)
{
    const double impatient = job->started + patience;
    const guint n_open = atomic_load(&job->n_open);

    if (n_open > 0) {
        pthread_mutex_unlock(&job->lock);
        nb_spin(&job->n_open, n_open, MIN(SPIN_SECONDS, impatient - nb_now()));
        nb_lock(&job->lock);
    }
    for (watch_devices(scheduler, job, patience); atomic_load(&job->n_open) > 0;
         watch_devices(scheduler, job, patience)) {
        const double now = nb_now();

        nb_cond_wait_until(&job->closed, &job->lock,
                           now < impatient ? MIN(impatient, now + WATCH_SECONDS)
                                           : now + WATCH_SECONDS);
    }
}

static void drop(NbScheduler *scheduler, NbDeviceState *state, const GError *error)
{
    const NbDeviceInfo *info = state->device->info;
    g_autofree char *message =
        g_strdup_printf("%s (%s) is dropped, and the CPU redoes its work: %s", info->name,
                        info->description, error->message);

    state->dropped = TRUE;
    nb_log("%s", message);
    if (scheduler->params.warn)
        scheduler->params.warn(message, scheduler->params.warn_data);
}

/* With every device's part closed, only the devices that failed have left anything. */
static void redo_what_is_left(NbScheduler *scheduler, NbJob *job)
{
    for (guint i = 1; i < job->split.n_devices; i++) {
        run_on_cpu(scheduler, job, nb_split_take_claim(&job->split, i));
        run_on_cpu(scheduler, job, nb_split_take_span(&job->split, i));
    }
    run_on_cpu(scheduler, job, nb_split_take_rest(&job->split));
}

static void learn_from_job(NbScheduler *scheduler, NbJob *job)
{
    if (scheduler->params.split == NB_SPLIT_LEARNED)
        nb_learner_observe(&scheduler->learner, &job->split, nb_now() - job->started);
    for (guint i = 1; i < job->split.n_devices; i++) {
        const NbAssignment *assignment = &job->split.assignments[i];
        NbDeviceState *state = &scheduler->devices[i];
        g_autoptr(GError) error = g_steal_pointer(&job->device_jobs[i].error);

        state->seconds = assignment->finished_at;
        if (assignment->work_done > 0)
            state->seconds_per_work = assignment->finished_at / assignment->work_done;
        if (error)
            drop(scheduler, state, error);
    }
}

void nb_scheduler_run(NbScheduler *scheduler, NbJob *job)
{
    const guint present = present_devices(scheduler);
    double patience;
    NbRange range;

    for (guint i = 0; i < scheduler->n_devices; i++)
        scheduler->devices[i].seconds = 0;
    if (job->n_items == 0)
        return;
    pthread_mutex_lock(&job->lock);
    if (present == 1) {
        run_on_cpu(scheduler, job, (NbRange){0, job->n_items});
        pthread_mutex_unlock(&job->lock);
        return;
    }
    forget_if_changed(scheduler, &job->kind);
    patience = split_job(scheduler, job, present);
    job->started = nb_now();
    send_devices(scheduler, job);
    while (nb_split_claim(&job->split, 0, nb_now() - job->started, &range)) {
        run_on_cpu(scheduler, job, range);
        nb_job_finish_claim(job, 0);
    }
    wait_for_devices(scheduler, job, patience);
    redo_what_is_left(scheduler, job);
    pthread_mutex_unlock(&job->lock);
    learn_from_job(scheduler, job);
}
