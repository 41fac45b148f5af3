/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What this machine has to compute on, and a stream's choice of it. */
#pragma once

#include "base/resources.h"
#include "compute/device.h"

#define NB_MAX_THREADS 1024

typedef enum NbSplitMode {
    NB_SPLIT_LEARNED,
    NB_SPLIT_TWO_PHASE,
    NB_SPLIT_FIXED,
} NbSplitMode;

/* The names that users type, by value, ending in NULL. */
NB_API extern const char *const nb_split_names[];

/* A stream's choice of devices. All zero works. */
typedef struct NbEngineParams {
    const char *devices; /* NULL or "auto", or a comma list of cpu, opencl and opencl:N. */
    guint n_threads;     /* With the caller's; 0 follows the affinity mask and the cgroup quota. */
    NbSplitMode split;
    double device_share; /* With NB_SPLIT_FIXED, OpenCL's part of the work. */
    NbMemory memory;
    /* Hears, once and on the calling thread, of each device that is dropped. May be NULL. */
    void (*warn)(const char *message, gpointer data);
    gpointer warn_data;
} NbEngineParams;

/* The NbDeviceInfo of each device that a list such as "cpu,opencl:1" names, the CPU first;
 * "all" lists every one. The array is the caller's and its entries last for ever. Loads the OpenCL
 * drivers, for a bounded time, unless the list is only "cpu". */
NB_API GPtrArray *nb_devices_find(const char *list, GError **error);

/* The device that is always there. */
NB_API const NbDeviceInfo *nb_cpu_device(void);

/* Whether the list leaves the choice to us: NULL, empty or "auto". */
NB_API gboolean nb_devices_are_automatic(const char *list);
