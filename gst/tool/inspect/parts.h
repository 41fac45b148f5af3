/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures of good and bad parts that an inspection is taught from. */
#pragma once

#include "learn/inspection.h"
#include "tool/sources/annotated.h"
#include "tool/sources/manifest.h"

/* An even sample of the sources' pictures, of bounded size. Each region of a picture is a part. */
typedef struct NbParts {
    const NbSourceOptions *options;
    GStrv classes; /* Those that are taught. */
    guint good;    /* One of them. */
    GArray *pictures;
    guint n_kept[2];   /* [bad]: pictures, without copies. */
    guint64 n_seen[2]; /* The same, in the sources. */
} NbParts;

/* Borrows the options. `bad` may be NULL. With `teaches_defects` the manifest's masks are taught;
 * otherwise they only tell which pictures are bad. */
NbParts *nb_parts_read(const NbManifest *manifest, const NbManifest *bad, gboolean teaches_defects,
                       const NbSourceOptions *options, guint n_threads, GError **error);
void nb_parts_free(NbParts *parts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbParts, nb_parts_free)

typedef struct NbMeasuredParts {
    NbDataset *dataset;
    GArray *specimens;
} NbMeasuredParts;

/* Measures as many parts as fit in memory, and copies of some in other light. A `trial` takes
 * fewer, and if there are no bad ones adds copies with painted defects. */
NbMeasuredParts nb_parts_measure(const NbParts *parts, const NbRecipe *recipe, gboolean trial,
                                 NbEngine *engine);
void nb_measured_parts_clear(NbMeasuredParts *measured);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbMeasuredParts, nb_measured_parts_clear)
