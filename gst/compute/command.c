/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each OpenCL device's thread, its queue of errands and its deadline. */
#include "compute/command.h"

#include "compute/thread.h"

#include <math.h>

/* After an errand, for the next frame's. A device that is the CPU needs the core more. */
#define SPIN_SECONDS 100e-6
#define WATCH_SECONDS 0.05
/* From when it is first seen to be late: the whole process may only have been stopped. */
#define LAST_CHANCE_SECONDS 0.5

struct NbWorker {
    pthread_mutex_t lock;
    pthread_cond_t wake, called;
    GQueue errands;
    atomic_uint n_sent;
    gboolean spins;
    _Atomic double deadline, last_chance;
};

typedef struct Call {
    NbErrand errand;
    NbWorker *worker;
    NbWorkerFunc func;
    gpointer data;
    GDestroyNotify abandon;
    double seconds;
    gboolean *done; /* Under the lock; NULL once nobody waits. */
} Call;

static NbErrand *next_errand(NbWorker *worker)
{
    NbErrand *errand;

    pthread_mutex_lock(&worker->lock);
    if (!worker->errands.head && worker->spins) {
        const guint seen = atomic_load(&worker->n_sent);

        pthread_mutex_unlock(&worker->lock);
        nb_spin(&worker->n_sent, seen, SPIN_SECONDS);
        nb_lock(&worker->lock);
    }
    while (!worker->errands.head)
        pthread_cond_wait(&worker->wake, &worker->lock);
    errand = g_queue_pop_head_link(&worker->errands)->data;
    errand->queued = FALSE;
    pthread_mutex_unlock(&worker->lock);
    return errand;
}

static void *serve(void *data)
{
    NbWorker *worker = data;

    for (;;) {
        NbErrand *errand = next_errand(worker);

        errand->run(errand);
        nb_worker_allow(worker, INFINITY);
    }
    return NULL;
}

static NbWorker *worker_new(const NbDeviceInfo *device)
{
    NbWorker *worker = g_new0(NbWorker, 1);

    pthread_mutex_init(&worker->lock, NULL);
    nb_cond_init(&worker->wake);
    nb_cond_init(&worker->called);
    worker->spins = !g_str_equal(device->type, "cpu");
    worker->deadline = worker->last_chance = INFINITY;
    if (!nb_thread_start("nb-opencl", serve, worker))
        g_clear_pointer(&worker, g_free);
    return worker;
}

NbWorker *nb_worker_get(const NbDeviceInfo *device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *workers;
    NbWorker *worker;

    pthread_mutex_lock(&lock);
    if (!workers)
        workers = g_hash_table_new(NULL, NULL);
    worker = g_hash_table_lookup(workers, device);
    if (!worker) {
        worker = worker_new(device);
        g_hash_table_insert(workers, (gpointer)device, worker);
    }
    pthread_mutex_unlock(&lock);
    return worker;
}

void nb_worker_send(NbWorker *worker, NbErrand *errand)
{
    nb_lock(&worker->lock);
    errand->link = (GList){errand, NULL, NULL};
    errand->queued = TRUE;
    g_queue_push_tail_link(&worker->errands, &errand->link);
    atomic_fetch_add(&worker->n_sent, 1);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wake);
}

gboolean nb_worker_withdraw(NbWorker *worker, NbErrand *errand)
{
    gboolean queued;

    pthread_mutex_lock(&worker->lock);
    queued = errand->queued;
    if (queued)
        g_queue_unlink(&worker->errands, &errand->link);
    errand->queued = FALSE;
    pthread_mutex_unlock(&worker->lock);
    return queued;
}

void nb_worker_allow(NbWorker *worker, double seconds)
{
    atomic_store(&worker->deadline, nb_now() + seconds);
    atomic_store(&worker->last_chance, INFINITY);
}

gboolean nb_worker_is_hung(NbWorker *worker)
{
    const double now = nb_now();
    double unset = INFINITY;

    if (now <= atomic_load(&worker->deadline))
        return FALSE;
    atomic_compare_exchange_strong(&worker->last_chance, &unset, now + LAST_CHANCE_SECONDS);
    return now > atomic_load(&worker->last_chance);
}

static void run_call(NbErrand *errand)
{
    Call *call = (Call *)errand;
    NbWorker *worker = call->worker;
    gboolean awaited;

    nb_worker_allow(worker, call->seconds);
    call->func(call->data);
    pthread_mutex_lock(&worker->lock);
    awaited = call->done != NULL;
    if (awaited)
        *call->done = TRUE;
    pthread_cond_broadcast(&worker->called);
    pthread_mutex_unlock(&worker->lock);
    if (!awaited && call->abandon)
        call->abandon(call->data);
    g_free(call);
}

gboolean nb_worker_call(NbWorker *worker, NbWorkerFunc func, gpointer data, GDestroyNotify abandon,
                        double seconds)
{
    Call *call = g_new(Call, 1);
    gboolean done = FALSE;

    *call = (Call){{.run = run_call}, worker, func, data, abandon, seconds, &done};
    nb_worker_send(worker, &call->errand);
    pthread_mutex_lock(&worker->lock);
    while (!done && !nb_worker_is_hung(worker))
        nb_cond_wait_until(&worker->called, &worker->lock, nb_now() + WATCH_SECONDS);
    if (!done)
        call->done = NULL;
    pthread_mutex_unlock(&worker->lock);
    return done;
}

void nb_worker_post(NbWorker *worker, NbWorkerFunc func, gpointer data, double seconds)
{
    Call *call = g_new(Call, 1);

    *call = (Call){{.run = run_call}, worker, func, data, NULL, seconds, NULL};
    nb_worker_send(worker, &call->errand);
}
