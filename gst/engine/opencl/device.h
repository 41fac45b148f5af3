/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL device with one kind of memory, ready for tasks. */
#pragma once

#include "engine/opencl/batch.h"
#include "engine/opencl/heap.h"
#include "engine/opencl/programs.h"

/* While one batch is worked on, the next are sent. */
#define NB_CL_N_STATIONS 4

/* All that one batch in flight needs. */
typedef struct NbClStation {
    NbClQueue queue;
    NbClLayout layout;
    gboolean busy;
    cl_event fetched;         /* Of the last read, if any. */
    NbClBuffer input;         /* Of the device's kind of memory. */
    const NbClBuffer *pixels; /* `input`, or a frame that is read where it lies. */
    NbClBuffer table, unpacked, sums, sheet;
    NbClBuffer outbox, table_outbox, inbox; /* On the host. */
    gsize table_size;                       /* What `table` already holds, from `table_outbox`. */
} NbClStation;

/* Beyond `base`, only the device's thread touches it. */
typedef struct NbClDevice {
    NbDevice base;
    NbClKernels kernels;
    NbClStation stations[NB_CL_N_STATIONS];
    NbFrameHeap heap;
    GQueue models; /* Copies on the device, the last used first. */
} NbClDevice;

/* Made on first use, and kept. Waits a bounded time. Any thread may call it. */
NbDevice *nb_cl_device_open(const NbDeviceInfo *info, NbMemory memory, GError **error);

/* The model's copy on the device; it lasts until the next call. */
const NbClBuffer *nb_cl_device_model(NbClDevice *device, const NbPacked *model, GError **error);
