/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is timed: frames of a picture, and a model of a stated size. */
#pragma once

#include "tool/bench/bench.h"

#include <gst/video/video.h>

/* Ten classes, in the sizes that training gives for ten classes of land cover. Their numbers are
 * random: a model's time depends on its size alone. */
typedef enum NbBenchModel {
    NB_BENCH_PLAIN,
    NB_BENCH_BAYES,
    NB_BENCH_BUDGET, /* rbf with --budget 256 */
    NB_BENCH_RBF,
} NbBenchModel;

typedef struct NbWorkload {
    const char *name;
    int width, height;
    GstVideoFormat format; /* NV12 or BGRx. */
    NbSet set;
    guint tile_size;
    NbBenchModel model;
    /* If not 0, the frame is this many images of `tile_size`, each one sample of 4x4 blocks. */
    guint n_images;
    NbRect zone; /* If not empty, the one sample. */
} NbWorkload;

/* Something like a landscape from above, for when no picture is given. */
NbImage *nb_bench_generate_picture(void);

GstVideoInfo nb_workload_info(const NbWorkload *workload);

/* Frames of the bench's image, as an array of GstBuffer: one, or for a `ring` more than the cache
 * holds. `allocator` may be NULL. */
GPtrArray *nb_workload_frames(const NbWorkload *workload, const NbBench *bench, gboolean ring,
                              GstAllocator *allocator);

/* Writes the model, and the zones if it has any. */
gboolean nb_workload_save(const NbWorkload *workload, const char *model_path,
                          const char *zones_path, GError **error);

static inline gboolean nb_workload_has_zones(const NbWorkload *workload)
{
    return workload->n_images > 0 || workload->zone.width > 0;
}
