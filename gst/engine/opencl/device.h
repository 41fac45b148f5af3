/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An OpenCL device with one kind of memory, and the steps of a batch on it. Beyond `base`, only
 * the device's thread touches any of this. */
#pragma once

#include "compute/opencl.h"
#include "engine/opencl/layout.h"

/* While one batch is worked on, the next are sent. */
#define NB_CL_N_BATCHES 4

/* Each NbPass comes first, under its own number. */
typedef enum NbClKernel {
    NB_CL_UNPACK = NB_N_PASSES,
    NB_CL_FEATURES,
    NB_CL_LOOK, /* These three have a network's arguments too. */
    NB_CL_CONVOLVE,
    NB_CL_POOL,
    NB_CL_AXES, /* From here on, score.cl. */
    NB_CL_CENTRES,
    NB_CL_LABELS,
    NB_CL_N_KERNELS,
} NbClKernel;

/* See score.cl. */
typedef struct NbClShape {
    int lanes, span, rows, width, workers;
    int cells_per_item; /* In measuring. */
} NbClShape;

/* All that one batch in flight needs. */
typedef struct NbClBatch {
    NbClQueue queue;
    NbClLayout layout;
    gboolean busy;
    NbClBuffer input;         /* Of the device's kind of memory. */
    const NbClBuffer *pixels; /* `input`, or a frame that is read where it lies. */
    NbClBuffer table, unpacked, sums, sheet, maps[2];
    NbClBuffer staged_input, staged_table, staged_output; /* On the host. */
    gsize table_size; /* What `table` already holds, from `staged_table`. */
} NbClBatch;

typedef struct NbFrameHeap {
    NbClKind kind;
    const NbClQueue *queue;
    NbDeviceThread *thread;
    GPtrArray *blocks; /* NbClBuffer */
} NbFrameHeap;

typedef struct NbClDevice {
    NbDevice base;
    NbClShape shape;
    cl_kernel kernels[NB_CL_N_KERNELS];
    guint too_large; /* A bit for each kernel that this device cannot run. */
    NbClBatch batches[NB_CL_N_BATCHES];
    NbFrameHeap heap;
    GQueue models;        /* Copies on the device, the last used first. */
    GHashTable *networks; /* NbNetwork -> NbClBuffer, which stays as the network does. */
} NbClDevice;

/* device.c */

NbClDevice *nb_cl_device_new(const NbDeviceInfo *info, NbMemory memory, GError **error);
/* For one that has had no work. */
void nb_cl_device_free(NbClDevice *device);
/* The model's copy on the device; it lasts until the next call. */
const NbClBuffer *nb_cl_device_model(NbClDevice *device, const NbPacked *model, GError **error);
const NbClBuffer *nb_cl_device_network(NbClDevice *device, const NbNetwork *network,
                                       GError **error);
/* The block that holds these bytes, or NULL. Blocks are freed on the device's thread too, so it
 * lasts for the rest of the command, however long that hangs. */
NbClBuffer *nb_frame_heap_find(const NbFrameHeap *heap, const guint8 *start, gsize size);

/* upload.c */

/* The pixels, and the table that describes them. Sets the batch's `pixels`. */
gboolean nb_cl_upload_pictures(NbClDevice *device, NbClBatch *batch, NbDeviceJob *part,
                               GError **error);
/* Ready features, into the sheet. */
gboolean nb_cl_upload_vectors(NbClBatch *batch, NbDeviceJob *part, GError **error);

/* launch.c */

/* Pixels -> sums, and with `features` on to the sheet. */
gboolean nb_cl_launch_measuring(const NbClDevice *device, const NbClBatch *batch, gboolean features,
                                GError **error);

/* Pixels -> the network's features in the sheet. `copy` is the network on the device. */
gboolean nb_cl_launch_network(const NbClDevice *device, const NbClBatch *batch,
                              const NbNetworkUse *use, const NbClBuffer *copy, GError **error);

/* The sheet's features -> its results. `copy` is the model on the device. */
gboolean nb_cl_launch_scoring(const NbClDevice *device, const NbClBatch *batch,
                              const NbScoring *model, const NbClBuffer *copy, GError **error);

/* Runs each kernel that fits on nothing: some drivers only finish compiling at the first launch. */
gboolean nb_cl_warm_up(NbClDevice *device, GError **error);
