/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures on which recipes are compared: an even sample of the sources, held in memory. */
#pragma once

#include "tool/sources/annotated.h"
#include "tool/sources/manifest.h"

typedef struct NbPooled {
    NbAnnotated annotated; /* Of a large picture, perhaps with only some of its regions. */
    NbImage *dim;          /* The same picture in poor light. */
} NbPooled;

/* Its size is bounded, whatever the sources hold. The same sources and seed give the same pool. */
typedef struct NbPool {
    const NbManifest *manifest; /* Borrowed. The labels index its classes. */
    GArray *pictures;           /* NbPooled, in the order of the sources. */
    guint64 n_seen, n_regions;  /* Pictures in the sources, and their regions. */
    double n_pixels;            /* Of those regions. */
} NbPool;

/* Reads the manifest's pictures, without augmentation. A stream is refused, since the sources are
 * read again for the model. */
NbPool *nb_pool_read(const NbManifest *manifest, const NbSourceOptions *options, guint n_threads,
                     GError **error);
void nb_pool_free(NbPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbPool, nb_pool_free)

/* About how many samples the recipe finds in all of the sources. */
double nb_pool_count_all(const NbPool *pool, const NbRecipe *recipe);
