/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one thread of each OpenCL device. It alone calls the driver, so that whoever waits for it
 * can give up: OpenCL has no cancel and no timed wait. */
#pragma once

#include "compute/devices.h"

typedef struct NbWorker NbWorker;

typedef struct NbErrand NbErrand;
struct NbErrand {
    GList link;
    void (*run)(NbErrand *errand);
    gboolean queued;
};

/* Any thread may call all of these. */

/* The device's worker, which lasts as long as the process; NULL if no thread can be started. */
NB_API NbWorker *nb_worker_get(const NbDeviceInfo *device);

/* Errands run one at a time, in order. */
void nb_worker_send(NbWorker *worker, NbErrand *errand);

/* TRUE if the errand had not begun; now it never will. */
gboolean nb_worker_withdraw(NbWorker *worker, NbErrand *errand);

/* From an errand: how long its next step may take before the device counts as hung. */
void nb_worker_allow(NbWorker *worker, double seconds);
NB_API gboolean nb_worker_is_hung(NbWorker *worker);

typedef void (*NbWorkerFunc)(gpointer data);

/* Runs func(data) there, allowing it `seconds`, and waits. FALSE if the device is hung: `data` is
 * then the worker's, which passes it to `abandon` should it ever come back. */
gboolean nb_worker_call(NbWorker *worker, NbWorkerFunc func, gpointer data, GDestroyNotify abandon,
                        double seconds);

/* The same without waiting. */
NB_API void nb_worker_post(NbWorker *worker, NbWorkerFunc func, gpointer data, double seconds);
