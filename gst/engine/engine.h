/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectangles on pictures + a model -> labels, shared out over CPU threads and OpenCL devices.
 *
 * Threads and devices belong to the process. An engine is one stream's choice of them, with the
 * rates that it has learned. One thread at a time may use an engine, except where noted. Results
 * have the same bits whichever device made them. */
#pragma once

#include "compute/devices.h"
#include "kernels/picture.h"
#include "model/model.h"

/* A rectangle to classify, inside its picture and with an even origin: see nb_area_clip(). It is
 * one sample for scope whole, and otherwise a grid of tiles from its top left. */
typedef struct NbArea {
    guint picture;
    NbRect rect;
    const guint8 *wanted; /* [tile]: 0 leaves it out, as NB_LABEL_SKIPPED. NULL: all. */
} NbArea;

/* Borrowed until the call returns. Samples count area by area, and in each row by row. */
typedef struct NbInput {
    const NbPicture *pictures;
    guint n_pictures;
    const NbArea *areas;
    guint n_areas;
    guint tile_size; /* 0: the recipe's. */
} NbInput;

/* The caller's arrays, one entry a sample. Any may be NULL. */
typedef struct NbOutput {
    gint16 *labels;       /* The likeliest class: no threshold or novelty is applied here. */
    float *confidence;    /* That class's probability. */
    float *distance;      /* To compare with nb_model_novelty_bounds(). */
    float *probabilities; /* [sample][class] */
    float *features;      /* [sample][feature] */
    guint8 *devices;      /* Who did it: an index into NbEngineStats.devices. */
} NbOutput;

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

/* Clips `rect` to a picture of this size and moves its origin down to even, keeping its far edges.
 * FALSE if nothing is left. */
NB_API gboolean nb_area_clip(NbRect *rect, int width, int height);

/* How many samples the calls below give, skipped tiles included. */
NB_API gsize nb_input_n_samples(const NbInput *input, const NbRecipe *recipe);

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
