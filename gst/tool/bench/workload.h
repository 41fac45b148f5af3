/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is timed: frames of the scene, and a model of a stated size. */
#pragma once

#include "tool/bench/bench.h"

#include <gst/video/video.h>

/* Ten classes, in the sizes that training gives for ten classes of land cover. Their numbers are
 * random: a model's time depends on its size alone. */
typedef enum NbStandIn {
    NB_STAND_IN_PLAIN,
    NB_STAND_IN_BAYES,
    NB_STAND_IN_BUDGET, /* rbf with --budget 256 */
    NB_STAND_IN_RBF,
} NbStandIn;

typedef struct NbWorkload {
    const char *name;
    int width, height;
    GstVideoFormat format; /* NV12 or BGRx. */
    NbSet set;
    guint tile_size;
    NbStandIn model;
    /* If not 0, the frame is this many images of `tile_size`, each one sample of 4x4 blocks. */
    guint n_images;
} NbWorkload;

/* Something like a landscape from above, for when no picture is given. */
NbImage *nb_scene_generate(void);

GstVideoInfo nb_workload_info(const NbWorkload *workload);

/* Frames of the scene, as an array of GstBuffer: one, or for a `ring` more than the cache holds.
 * `allocator` may be NULL. */
GPtrArray *nb_workload_frames(const NbWorkload *workload, const NbBench *bench, gboolean ring,
                              GstAllocator *allocator);

/* In bytes a second, for a ring from nb_workload_frames(). */
double nb_memory_bandwidth(const GPtrArray *frames, guint n_threads, double seconds);

/* Writes the model and any zones into the bench's folder, and gives them as nbclassify's
 * properties. */
GstStructure *nb_workload_properties(const NbWorkload *workload, const NbBench *bench,
                                     GError **error);
