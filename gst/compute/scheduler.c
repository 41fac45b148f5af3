/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The calling thread's side of a job: deals it, does the CPU's part, and covers for the devices. */
#include "compute/scheduler.h"

#include "base/error.h"
#include "compute/pool.h"

#include <math.h>
#include <string.h>

/* A device is hung at this many times its last pace; before it has one, at this many times the
 * job's rough time on one thread. */
#define LATENESS 20.0
#define FIRST_LATENESS 2000.0

/* The CPU takes over what a device has not begun by this many times the expected finish. */
#define PATIENCE 1.5
#define LEAST_PATIENCE_SECONDS 200e-6

#define SPIN_SECONDS 500e-6
#define WATCH_SECONDS 0.05

void nb_scheduler_init(NbScheduler *scheduler, const NbEngineParams *params, gboolean uses_cpu)
{
    *scheduler = (NbScheduler){.params = *params, .uses_cpu = uses_cpu, .n_seats = 1};
    scheduler->params.devices = NULL;
    scheduler->n_cores = nb_cpu_count();
    if (params->n_threads == 0)
        scheduler->params.n_threads = scheduler->n_cores;
}

void nb_scheduler_add_device(NbScheduler *scheduler, NbDevice *device)
{
    scheduler->seats[scheduler->n_seats++].device = device;
}

static guint present_seats(const NbScheduler *scheduler)
{
    guint present = 0;

    for (guint i = 1; i < scheduler->n_seats; i++)
        present |= (guint)!scheduler->seats[i].dropped << i;
    return present | (scheduler->uses_cpu || !present);
}

static void forget_if_changed(NbScheduler *scheduler, const NbJobNature *nature)
{
    if (nature->per_pixel == scheduler->nature.per_pixel &&
        nature->per_sample == scheduler->nature.per_sample &&
        nature->shape == scheduler->nature.shape)
        return;
    scheduler->nature = *nature;
    scheduler->learner = (NbLearner){0};
    for (guint i = 0; i < scheduler->n_seats; i++)
        scheduler->seats[i].seconds_per_work = 0;
}

static void deal_fixed(NbDeal *deal, guint present, double device_share)
{
    double shares[NB_MAX_DEVICES] = {1 - device_share};

    for (guint i = 1; i < deal->n_hands; i++)
        shares[i] = present & 1 ? device_share / __builtin_popcount(present >> 1) : 1;
    nb_deal_by_shares(deal, shares);
}

/* Gives the time after which the CPU takes over what is not yet claimed. */
static double deal(NbScheduler *scheduler, NbJob *job, guint present)
{
    double expected = 0;

    nb_deal_init(&job->deal, job->n_items, job->work, present, scheduler->params.n_threads);
    if (scheduler->params.split == NB_SPLIT_FIXED)
        deal_fixed(&job->deal, present, scheduler->params.device_share);
    else if (scheduler->params.split == NB_SPLIT_TWO_PHASE)
        nb_deal_two_phase(&job->deal);
    else
        expected = nb_learner_deal(&scheduler->learner, &job->deal);
    return expected > 0 && present & 1 ? PATIENCE * expected + LEAST_PATIENCE_SECONDS : INFINITY;
}

static void send_devices(NbScheduler *scheduler, NbJob *job)
{
    for (guint i = 1; i < job->deal.n_hands; i++) {
        const NbHand *hand = &job->deal.hands[i];
        const NbSeat *seat = &scheduler->seats[i];

        if (hand->present && (job->deal.learning || hand->span.count > 0))
            nb_job_send(job, i, seat->device,
                        seat->seconds_per_work > 0 ? LATENESS * seat->seconds_per_work
                                                   : FIRST_LATENESS);
    }
}

/* A discrete GPU's thread keeps a core busy, copying for the driver and waiting awake in it. A CPU
 * thread on the same core would hold up both. */
static guint count_free_cores(const NbScheduler *scheduler, const NbJob *job)
{
    guint n_free = scheduler->n_cores;

    for (guint i = 1; i < scheduler->n_seats && n_free > 1; i++)
        n_free -= job->tickets[i].open && scheduler->seats[i].device->info->discrete;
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
    nb_pool_run(job, range, n_cores < scheduler->n_cores ? MIN(n_threads, n_cores) : n_threads,
                n_cores);
    memset(job->owners + range.first, 0, range.count);
    scheduler->seats[0].seconds += nb_now() - started;
    nb_lock(&job->lock);
}

static void watch_devices(NbScheduler *scheduler, NbJob *job, double patience)
{
    for (guint i = 1; i < job->deal.n_hands; i++) {
        if (!job->tickets[i].open)
            continue;
        if (nb_worker_is_hung(scheduler->seats[i].device->worker)) {
            nb_job_recall(job, i, TRUE);
        } else if (nb_now() > job->started + patience) {
            nb_job_recall(job, i, FALSE);
            run_on_cpu(scheduler, job, nb_deal_take_span(&job->deal, i));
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

static void drop(NbScheduler *scheduler, NbSeat *seat, const GError *error)
{
    const NbDeviceInfo *info = seat->device->info;
    g_autofree char *message =
        g_strdup_printf("%s (%s) is dropped, and the CPU redoes its work: %s", info->name,
                        info->description, error->message);

    seat->dropped = TRUE;
    nb_log("%s", message);
    if (scheduler->params.warn)
        scheduler->params.warn(message, scheduler->params.warn_data);
}

/* With every ticket closed, only the devices that failed have left anything. */
static void redo_what_is_left(NbScheduler *scheduler, NbJob *job)
{
    for (guint i = 1; i < job->deal.n_hands; i++) {
        run_on_cpu(scheduler, job, nb_deal_take_claim(&job->deal, i));
        run_on_cpu(scheduler, job, nb_deal_take_span(&job->deal, i));
    }
    run_on_cpu(scheduler, job, nb_deal_take_rest(&job->deal));
}

static void take_stock(NbScheduler *scheduler, NbJob *job)
{
    if (scheduler->params.split == NB_SPLIT_LEARNED)
        nb_learner_observe(&scheduler->learner, &job->deal, nb_now() - job->started);
    for (guint i = 1; i < job->deal.n_hands; i++) {
        const NbHand *hand = &job->deal.hands[i];
        NbSeat *seat = &scheduler->seats[i];
        g_autoptr(GError) error = g_steal_pointer(&job->tickets[i].error);

        seat->seconds = hand->finished_at;
        if (hand->work_done > 0)
            seat->seconds_per_work = hand->finished_at / hand->work_done;
        if (error)
            drop(scheduler, seat, error);
    }
}

void nb_scheduler_run(NbScheduler *scheduler, NbJob *job)
{
    const guint present = present_seats(scheduler);
    double patience;
    NbRange range;

    for (guint i = 0; i < scheduler->n_seats; i++)
        scheduler->seats[i].seconds = 0;
    if (job->n_items == 0)
        return;
    pthread_mutex_lock(&job->lock);
    if (present == 1) {
        run_on_cpu(scheduler, job, (NbRange){0, job->n_items});
        pthread_mutex_unlock(&job->lock);
        return;
    }
    forget_if_changed(scheduler, &job->nature);
    patience = deal(scheduler, job, present);
    job->started = nb_now();
    send_devices(scheduler, job);
    while (nb_deal_claim(&job->deal, 0, nb_now() - job->started, &range)) {
        run_on_cpu(scheduler, job, range);
        nb_job_finish_claim(job, 0);
    }
    wait_for_devices(scheduler, job, patience);
    redo_what_is_left(scheduler, job);
    pthread_mutex_unlock(&job->lock);
    take_stock(scheduler, job);
}
