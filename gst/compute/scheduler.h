/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shares one stream's jobs between the CPU and its devices, and survives the devices. */
#pragma once

#include "compute/devices.h"
#include "compute/job.h"
#include "compute/learner.h"

/* A device as one stream knows it. The CPU is number 0, also where it only stands in. */
typedef struct NbDeviceState {
    NbDevice *device;
    gboolean dropped;
    double seconds_per_work; /* Its last job's; 0 until it has done one of this kind. */
    double seconds;          /* In the last job. */
} NbDeviceState;

/* One thread at a time. */
typedef struct NbScheduler {
    NbEngineParams params; /* With `n_threads` resolved. */
    gboolean uses_cpu;
    guint n_cores, n_devices;
    NbDeviceState devices[NB_MAX_DEVICES];
    NbJobKind kind;
    NbLearner learner;
} NbScheduler;

NB_API void nb_scheduler_init(NbScheduler *scheduler, const NbEngineParams *params,
                              gboolean uses_cpu);
NB_API void nb_scheduler_add_device(NbScheduler *scheduler, NbDevice *device);

/* Returns once every item is done. The job must not be shared. */
NB_API void nb_scheduler_run(NbScheduler *scheduler, NbJob *job);
