/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectangles on pictures + a model -> labels, shared out over CPU threads and OpenCL devices.
 *
 * Threads and devices belong to the process. An engine is one stream's choice of them, with the
 * rates that it has learned. One thread at a time may use an engine, except where noted. Results
 * have the same bits whichever device made them. */
#pragma once

#include "compute/devices.h"
#include "engine/io.h"
#include "model/model.h"

typedef struct NbDeviceStats {
    char name[16];      /* "cpu" or "opencl:N" */
    const char *memory; /* One of nb_memory_names; NULL for the CPU. */
    guint64 samples;
    double seconds; /* Spent on this engine's jobs. */
    double share;   /* Of the last job. */
    gboolean dropped;
} NbDeviceStats;

/* The CPU comes first, if it is in use. Devices only ever join at the end. */
typedef struct NbEngineStats {
    guint n_threads;
    guint n_devices;
    NbDeviceStats devices[NB_MAX_DEVICES];
} NbEngineStats;

typedef struct NbEngine NbEngine;

/* Named devices are ready when this returns, and a missing one is an error that lists those
 * present. With auto, OpenCL starts in the background. */
NB_API NbEngine *nb_engine_new(const NbEngineParams *params, GError **error);
NB_API void nb_engine_free(NbEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbEngine, nb_engine_free)

/* These three cannot fail: what a device fails to do, the CPU does. Recipes have passed
 * nb_recipe_check(), and models nb_model_check(). Skipped tiles get zeros but for their label. */

/* Fills features[sample][feature]. */
NB_API void nb_engine_measure(NbEngine *engine, const NbRecipe *recipe, const NbInput *input,
                              float *features);
NB_API void nb_engine_classify(NbEngine *engine, NbModel *model, const NbInput *input,
                               const NbOutput *output);
/* Classifies features[sample][feature] that are already measured. */
NB_API void nb_engine_score(NbEngine *engine, NbModel *model, const float *features,
                            gsize n_samples, const NbOutput *output);

/* Any thread may call this. */
NB_API void nb_engine_get_stats(NbEngine *engine, NbEngineStats *stats);

/* Host memory that an OpenCL device reads fastest: SVM, which it reads in place, or pinned memory
 * for a discrete GPU. The engine knows it by address, so pictures that lie in it need no mark. The
 * CPU may use it like any other memory. A heap belongs to the process, and is never freed. */
typedef struct NbFrameHeap NbFrameHeap;

/* The heap that suits the engine's busiest OpenCL device; NULL until a device has earned a share
 * and where special memory gains nothing. Cheap enough for every frame; any thread may call it. */
NB_API NbFrameHeap *nb_engine_frame_heap(NbEngine *engine);

/* Aligned to 128 bytes. Slow, so recycle. It waits for the device's thread for a bounded time, and
 * gives NULL if the device cannot help: then use ordinary memory. Any thread may call it. */
NB_API gpointer nb_frame_heap_alloc(NbFrameHeap *heap, gsize size);

/* Never blocks; the memory goes once the device has finished with it. */
NB_API void nb_frame_heap_free(NbFrameHeap *heap, gpointer memory);
