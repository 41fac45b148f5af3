/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job's life, and a device's side of it. */
#include "compute/job.h"

#include <string.h>

void nb_job_init(NbJob *job, void (*destroy)(NbJob *job))
{
    job->cpu.least_chunk = 1;
    job->references = 1;
    job->destroy = destroy;
    pthread_mutex_init(&job->lock, NULL);
    nb_cond_init(&job->closed);
}

void nb_job_unref(NbJob *job)
{
    if (atomic_fetch_sub(&job->references, 1) > 1)
        return;
    for (guint i = 0; i < NB_MAX_DEVICES; i++)
        g_clear_error(&job->device_jobs[i].error);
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

void nb_job_finish_claim(NbJob *job, guint index)
{
    const NbRange range = job->split.assignments[index].claimed;

    memset(job->owners + range.first, (int)index, range.count);
    nb_split_finish(&job->split, index, nb_now() - job->started);
}

/* Takes the error. */
static void close_device_job(NbDeviceJob *part, GError *error)
{
    part->open = FALSE;
    part->error = error;
    /* So that it is given nothing more. */
    part->job->split.assignments[part->index].present = FALSE;
    atomic_fetch_sub(&part->job->n_open, 1);
    pthread_cond_signal(&part->job->closed);
}

static void run_device_job(NbDeviceCommand *command)
{
    NbDeviceJob *part = (NbDeviceJob *)command;
    NbJob *job = part->job;

    g_autoptr(GError) error = NULL;
    NbRange range;

    nb_lock(&job->lock);
    while (part->open && !error &&
           nb_split_claim(&job->split, part->index, nb_now() - job->started, &range)) {
        gboolean done;

        pthread_mutex_unlock(&job->lock);
        nb_command_allow(command, part->seconds_per_work * nb_range_work(job->work, range));
        done = job->run_on_device(part, range, &error);
        nb_lock(&job->lock);
        if (done && part->open)
            nb_job_finish_claim(job, part->index);
    }
    if (part->open)
        close_device_job(part, g_steal_pointer(&error));
    pthread_mutex_unlock(&job->lock);
    nb_job_unref(job);
}

void nb_job_send(NbJob *job, guint index, NbDevice *device, double seconds_per_work)
{
    NbDeviceJob *part = &job->device_jobs[index];

    part->command.run = run_device_job;
    part->job = job;
    part->device = device;
    part->index = index;
    part->seconds_per_work = seconds_per_work;
    part->open = TRUE;
    atomic_fetch_add(&job->n_open, 1);
    atomic_fetch_add(&job->references, 1);
    nb_command_send(&part->command, device->info->thread);
}

void nb_job_recall(NbJob *job, guint index, gboolean hung)
{
    NbDeviceJob *part = &job->device_jobs[index];
    const gboolean withdrawn = nb_command_withdraw(&part->command);

    if (withdrawn)
        atomic_fetch_sub(&job->references, 1);
    if (hung) {
        nb_command_abandon(&part->command);
        close_device_job(part,
                         g_error_new(NB_ERROR, NB_ERROR_DEVICE, "it missed its deadline by far"));
    } else if (withdrawn) {
        close_device_job(part, NULL);
    }
}
