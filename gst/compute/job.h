/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A job: independent items, of which any device can run a range. It knows nothing of pixels. */
#pragma once

#include "compute/device.h"
#include "compute/split.h"
#include "compute/thread.h"

typedef struct NbJob NbJob;

/* A device that is ready for jobs. It belongs to the process. */
typedef struct NbDevice {
    const NbDeviceInfo *info;
    NbMemory memory;
    struct NbFrameHeap *heap; /* NULL if it reads any memory equally well. */
} NbDevice;

/* One device's part in a job. */
typedef struct NbDeviceJob {
    NbDeviceCommand command;
    NbJob *job;
    NbDevice *device;
    guint index;
    double seconds_per_work; /* What its deadlines allow. */

    /* Under the job's lock. */
    gboolean open;
    GError *error;
} NbDeviceJob;

/* Jobs that differ in this have nothing to learn from each other. */
typedef struct NbJobKind {
    double per_pixel, per_sample;
    gint64 shape;
} NbJobKind;

struct NbJob {
    /* Its maker's. */
    NbLoop cpu;
    /* On the device's own thread. On failure, the CPU does the whole range again. */
    gboolean (*run_on_device)(NbDeviceJob *part, NbRange range, GError **error);
    NbJobKind kind;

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
    NbSplit split;
    NbDeviceJob device_jobs[NB_MAX_DEVICES];
};

/* For a zeroed job. `destroy` frees it when the last reference goes. */
NB_API void nb_job_init(NbJob *job, void (*destroy)(NbJob *job));
NB_API void nb_job_unref(NbJob *job);

/* Whether a device still holds the job, so that it cannot be used again. */
gboolean nb_job_is_shared(const NbJob *job);

/* Gives `work` to fill in, of which the first is 0. */
NB_API double *nb_job_set_n_items(NbJob *job, guint n_items);

/* Sends a device to claim items until none is left for it. */
void nb_job_send(NbJob *job, guint index, NbDevice *device, double seconds_per_work);

/* With the lock: calls a device off. Unless `hung`, it may finish what it has claimed. */
void nb_job_recall(NbJob *job, guint index, gboolean hung);

/* With the lock: notes that a device has done its claim. */
void nb_job_finish_claim(NbJob *job, guint index);
