/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What this machine has to compute on. */
#pragma once

#include "engine/engine.h"

typedef struct NbDeviceInfo {
    char name[16];     /* "cpu" or "opencl:N" */
    char *description; /* The maker's name for it. */
    char *platform;    /* The driver; for the CPU, the instruction set in use. */
    const char *type;  /* "cpu", "gpu" or "accelerator" */
    guint n_units;     /* Threads, or compute units. */
    guint memories;    /* A bit for each NbMemory that it supports; 0 for the CPU. */
    guint64 memory_bytes, max_allocation_bytes;
    gsize max_group_size;
    gboolean automatic; /* Whether `auto` takes it. */
    gboolean discrete;  /* Its memory is not the host's. */
    gpointer id;        /* Its cl_device_id; NULL for the CPU. */
} NbDeviceInfo;

/* The NbDeviceInfo of each device that a list such as NbEngineParams.devices names, the CPU first;
 * "all" lists every one. The array is the caller's and its entries last for ever. Loads the OpenCL
 * drivers, unless the list is only "cpu". */
NB_API GPtrArray *nb_devices_find(const char *list, GError **error);

/* How many threads `n-threads=0` means. */
NB_API guint nb_cpu_count(void);

/* Whether the list leaves the choice to us: NULL, empty or "auto". */
NB_API gboolean nb_devices_are_automatic(const char *list);
