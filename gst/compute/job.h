/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job: independent items, of which any device can run a range. It knows nothing of pixels. */
#pragma once

#include "compute/command.h"
#include "compute/split.h"
#include "compute/thread.h"

typedef struct NbJob NbJob;

/* A device that is ready for jobs. It belongs to the process. */
typedef struct NbDevice {
    const NbDeviceInfo *info;
    NbMemory memory;
    NbWorker *worker;
    struct NbFrameHeap *heap; /* NULL if it reads any memory equally well. */
} NbDevice;

/* One device's part in a job. */
typedef struct NbTicket {
    NbErrand errand;
    NbJob *job;
    NbDevice *device;
    guint index;
    double grace_seconds, seconds_per_work; /* What its deadlines allow. */
    pthread_mutex_t guard;
    gboolean revoked; /* Under `guard`. */
    /* Under the job's lock. */
    gboolean open;
    GError *error;
} NbTicket;

/* Jobs that differ in this have nothing to learn from each other. */
typedef struct NbJobNature {
    double per_pixel, per_sample;
    gint64 shape;
} NbJobNature;

struct NbJob {
    /* Its maker's. */
    void (*run_on_cpu)(NbJob *job, guint first, guint count);
    /* Threads share a job's last items by slices, if `n_slices` is more than 1. */
    void (*run_slice)(NbJob *job, guint item, guint slice);
    guint n_slices;
    /* On the device's own thread. On failure, the CPU does the whole range again. */
    gboolean (*run_on_device)(NbTicket *ticket, NbRange range, GError **error);
    guint least_chunk; /* The fewest items that a thread should take at once. */
    NbJobNature nature;

    guint n_items;
    double *work;   /* [item + 1]: rough seconds on one thread, for all the items before. */
    guint8 *owners; /* [item]: afterwards, the index of the device that did it. */

    /* The scheduler's. */
    guint capacity;
    atomic_uint references;
    void (*destroy)(NbJob *job);
    pthread_mutex_t lock;
    pthread_cond_t closed;
    atomic_uint n_open;
    double started;
    NbDeal deal;
    NbTicket tickets[NB_MAX_DEVICES];
};

/* For a zeroed job. `destroy` frees it when the last reference goes. */
NB_API void nb_job_init(NbJob *job, void (*destroy)(NbJob *job));
NB_API void nb_job_unref(NbJob *job);

/* Whether a device still holds the job, so that it cannot be used again. */
gboolean nb_job_is_shared(const NbJob *job);

/* Gives `work` to fill in, of which the first is 0. */
NB_API double *nb_job_set_n_items(NbJob *job, guint n_items);

/* A device touches its caller's memory only between these two, and never calls the driver there.
 * Entering fails once the device has been given up, when that memory may be gone. */
NB_API gboolean nb_ticket_enter(NbTicket *ticket, GError **error);
NB_API void nb_ticket_leave(NbTicket *ticket);

/* Sends a device to claim items until none is left for it. */
void nb_job_send(NbJob *job, guint index, NbDevice *device, double seconds_per_work);

/* With the lock: calls a device off. Unless `hung`, it may finish what it has claimed. */
void nb_job_recall(NbJob *job, guint index, gboolean hung);

/* With the lock: notes that a device has done its claim. */
void nb_job_finish_claim(NbJob *job, guint index);
