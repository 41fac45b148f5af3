/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectangles on pictures + a model -> labels, shared out over CPU threads and OpenCL devices.
 *
 * Threads and devices belong to the process. An engine is one stream's choice of them, with the
 * rates that it has learned. One thread at a time may use an engine, except where noted. Results
 * have the same bits whichever device made them. */
#pragma once

#include "kernels/picture.h"
#include "model/model.h"

#define NB_MAX_DEVICES 16
#define NB_MAX_THREADS 1024

typedef enum NbSplitMode {
    NB_SPLIT_LEARNED,
    NB_SPLIT_TWO_PHASE,
    NB_SPLIT_FIXED,
} NbSplitMode;

typedef enum NbMemory {
    NB_MEMORY_AUTO,
    NB_MEMORY_SVM_FINE,
    NB_MEMORY_SVM_COARSE,
    NB_MEMORY_BUFFER,
} NbMemory;

/* The names that users type, by value, ending in NULL. */
NB_API extern const char *const nb_split_names[];
NB_API extern const char *const nb_memory_names[];

/* All zero works. */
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
