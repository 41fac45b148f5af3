/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's life, and a device's side of it. */
#include "compute/job.h"

#include <string.h>

/* No claim is late before this: a busy machine can stall any thread for a while. */
#define GRACE_SECONDS 3.0

void nb_job_init(NbJob *job, void (*destroy)(NbJob *job))
{
    job->least_chunk = 1;
    job->references = 1;
    job->destroy = destroy;
    pthread_mutex_init(&job->lock, NULL);
    nb_cond_init(&job->closed);
    for (guint i = 0; i < NB_MAX_DEVICES; i++)
        pthread_mutex_init(&job->tickets[i].guard, NULL);
}

void nb_job_unref(NbJob *job)
{
    if (atomic_fetch_sub(&job->references, 1) > 1)
        return;
    for (guint i = 0; i < NB_MAX_DEVICES; i++) {
        pthread_mutex_destroy(&job->tickets[i].guard);
        g_clear_error(&job->tickets[i].error);
    }
    pthread_cond_destroy(&job->closed);
    pthread_mutex_destroy(&job->lock);
    g_free(job->work);
    g_free(job->owners);
    job->destroy(job);
}

gboolean nb_job_is_shared(const NbJob *job)
{
    return atomic_load(&job->references) > 1;
}

double *nb_job_set_n_items(NbJob *job, guint n_items)
{
    if (n_items >= job->capacity) {
        job->capacity = n_items + 1;
        job->work = g_renew(double, job->work, job->capacity);
        job->owners = g_renew(guint8, job->owners, job->capacity);
    }
    job->n_items = n_items;
    job->work[0] = 0;
    return job->work;
}

gboolean nb_ticket_enter(NbTicket *ticket, GError **error)
{
    pthread_mutex_lock(&ticket->guard);
    if (!ticket->revoked)
        return TRUE;
    pthread_mutex_unlock(&ticket->guard);
    return nb_fail(error, NB_ERROR_DEVICE, "it was given up");
}

void nb_ticket_leave(NbTicket *ticket)
{
    pthread_mutex_unlock(&ticket->guard);
}

void nb_job_finish_claim(NbJob *job, guint index)
{
    const NbRange range = job->deal.hands[index].claimed;

    memset(job->owners + range.first, (int)index, range.count);
    nb_deal_finish(&job->deal, index, nb_now() - job->started);
}

/* Takes the error. */
static void close_ticket(NbTicket *ticket, GError *error)
{
    ticket->open = FALSE;
    ticket->error = error;
    /* So that it is dealt nothing more. */
    ticket->job->deal.hands[ticket->index].present = FALSE;
    atomic_fetch_sub(&ticket->job->n_open, 1);
    pthread_cond_signal(&ticket->job->closed);
}

/* Simulators and debuggers need far longer. */
static double grace_seconds(void)
{
    const char *text = g_getenv("NBCLASSIFY_DEADLINE");
    const double seconds = text ? g_ascii_strtod(text, NULL) : 0;

    return seconds > 0 ? seconds : GRACE_SECONDS;
}

static void run_ticket(NbErrand *errand)
{
    NbTicket *ticket = (NbTicket *)errand;
    NbJob *job = ticket->job;

    g_autoptr(GError) error = NULL;
    NbRange range;

    nb_lock(&job->lock);
    while (ticket->open && !error &&
           nb_deal_claim(&job->deal, ticket->index, nb_now() - job->started, &range)) {
        gboolean done;

        pthread_mutex_unlock(&job->lock);
        nb_worker_allow(ticket->device->worker,
                        ticket->grace_seconds +
                            ticket->seconds_per_work * nb_range_work(job->work, range));
        done = job->run_on_device(ticket, range, &error);
        nb_lock(&job->lock);
        if (done && ticket->open)
            nb_job_finish_claim(job, ticket->index);
    }
    if (ticket->open)
        close_ticket(ticket, g_steal_pointer(&error));
    pthread_mutex_unlock(&job->lock);
    nb_job_unref(job);
}

void nb_job_send(NbJob *job, guint index, NbDevice *device, double seconds_per_work)
{
    NbTicket *ticket = &job->tickets[index];

    ticket->errand.run = run_ticket;
    ticket->job = job;
    ticket->device = device;
    ticket->index = index;
    ticket->grace_seconds = grace_seconds();
    ticket->seconds_per_work = seconds_per_work;
    ticket->revoked = FALSE;
    ticket->open = TRUE;
    atomic_fetch_add(&job->n_open, 1);
    atomic_fetch_add(&job->references, 1);
    nb_worker_send(device->worker, &ticket->errand);
}

void nb_job_recall(NbJob *job, guint index, gboolean hung)
{
    NbTicket *ticket = &job->tickets[index];
    const gboolean withdrawn = nb_worker_withdraw(ticket->device->worker, &ticket->errand);

    if (withdrawn)
        atomic_fetch_sub(&job->references, 1);
    if (hung) {
        pthread_mutex_lock(&ticket->guard);
        ticket->revoked = TRUE;
        pthread_mutex_unlock(&ticket->guard);
        close_ticket(ticket,
                     g_error_new(NB_ERROR, NB_ERROR_DEVICE, "it missed its deadline by far"));
    } else if (withdrawn) {
        close_ticket(ticket, NULL);
    }
}
