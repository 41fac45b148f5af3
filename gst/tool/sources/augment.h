/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Altered copies of scenes, so that a model meets more than it was shown. */
#pragma once

#include "model/recipe.h"
#include "tool/sources/scene.h"

typedef struct NbAugmentParams {
    guint kinds; /* NbAugment flags */
    NbRecipe recipe;
    guint64 seed;
    guint n_threads;
    /* Gets each scene and each copy, on the caller's thread. */
    NbSceneFunc *emit;
    gpointer data;
} NbAugmentParams;

typedef struct NbAugmenter NbAugmenter;

/* Reads "flip,codec" into NbAugment flags, or fails with NB_ERROR_USAGE. */
gboolean nb_augment_parse(const char *text, guint *kinds, GError **error);

NbAugmenter *nb_augmenter_new(const NbAugmentParams *params, GError **error);
void nb_augmenter_free(NbAugmenter *augmenter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbAugmenter, nb_augmenter_free)

/* Emits the scene and its copies. Codec doubles them all, and its copies may come later. */
gboolean nb_augmenter_add(NbAugmenter *augmenter, const NbScene *scene, GError **error);
gboolean nb_augmenter_finish(NbAugmenter *augmenter, GError **error);
