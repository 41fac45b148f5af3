/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's results into a byte for each pixel: by tiles, or by the picture's edges. */
#pragma once

#include "base/error.h"
#include "engine/edges/edges.h"
#include "meta/result.h"

/* The byte that each label gets. */
typedef struct NbMaskValues {
    guint8 skipped;
    guint8 labels[1 + NB_MAX_CLASSES]; /* [1 + label]: unknown first */
} NbMaskValues;

/* In a map of classes, a pixel that has none. */
#define NB_NO_CLASS 255

/* Each class gets its index, and all else NB_NO_CLASS. */
NbMaskValues nb_mask_values_of_classes(void);

/* Each pixel gets the value of its tile. Where regions overlap, the first one counts. */
void nb_mask_tiles(GstNbResult *result, const NbMaskValues *values, const NbByteMap *map);
/* The same for a map of only some rows, from `top`. */
void nb_mask_rows(GstNbResult *result, const NbMaskValues *values, int top, const NbByteMap *map);

/* One thread at a time. */
typedef struct NbMasker NbMasker;

/* 0 threads follows nb_cpu_count(). */
NbMasker *nb_masker_new(guint n_threads);
void nb_masker_free(NbMasker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbMasker, nb_masker_free)

/* As nb_mask_tiles(), but examined pixels follow the edges of the result's picture, which has the
 * map's size. With `soft` the values are 0 or 255, and blend there.
 *
 * A result of a later frame than the last is steadied by those before it. */
void nb_masker_run(NbMasker *self, GstNbResult *result, const NbPicture *picture,
                   const NbMaskValues *values, gboolean soft, const NbByteMap *map);
