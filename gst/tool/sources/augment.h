/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Altered copies of annotated images, so that a model meets more than it was shown. */
#pragma once

#include "model/recipe.h"
#include "tool/sources/annotated.h"

typedef enum NbAugment {
    NB_AUGMENT_FLIP = 1 << 0,
    NB_AUGMENT_SHIFT = 1 << 1,
    NB_AUGMENT_LIGHT = 1 << 2,
    NB_AUGMENT_CODEC = 1 << 3,
    NB_AUGMENT_NIGHT = 1 << 4,
} NbAugment;

typedef struct NbAugmentParams {
    guint kinds; /* NbAugment flags */
    NbRecipe recipe;
    guint64 seed;
    guint n_threads; /* 0 follows nb_cpu_count(). */
    /* Gets each image and each copy, on the caller's thread. */
    NbAnnotatedFunc *emit;
    gpointer data;
} NbAugmentParams;

typedef struct NbAugmenter NbAugmenter;

/* Reads "flip,codec" into NbAugment flags, or fails with NB_ERROR_USAGE. */
gboolean nb_augment_parse(const char *text, guint *kinds, GError **error);

NbAugmenter *nb_augmenter_new(const NbAugmentParams *params, GError **error);
void nb_augmenter_free(NbAugmenter *augmenter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbAugmenter, nb_augmenter_free)

/* Emits the image and its copies. Codec doubles them all, and its copies may come later. */
gboolean nb_augmenter_add(NbAugmenter *augmenter, const NbAnnotated *annotated, GError **error);
gboolean nb_augmenter_finish(NbAugmenter *augmenter, GError **error);
