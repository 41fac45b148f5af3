/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the images and videos of a manifest. */
#pragma once

#include "tool/sources/augment.h"
#include "tool/sources/batch.h"
#include "tool/sources/manifest.h"

typedef struct NbPictureCounts {
    guint n_stills;     /* Images that were read. */
    guint64 n_frames;   /* Video frames that were measured. */
    guint n_unreadable; /* Each was named on standard error. */
    guint n_unmasked;   /* Images passed over for want of a mask. */
} NbPictureCounts;

/* Gives each picture and its copies to params->emit. Regions must suit params->recipe. */
gboolean nb_read_pictures(const NbManifest *manifest, const NbAugmentParams *params,
                          GError **error);

/* Appends the samples to `dataset`, whose classes start with the manifest's, and raises the counts.
 * `origins`, which may be NULL, gets an NbOrigin for each. */
gboolean nb_measure_pictures(const NbManifest *manifest, const NbSourceOptions *options,
                             NbEngine *engine, NbDataset *dataset, GArray *origins,
                             NbPictureCounts *counts, GError **error);
