/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Labelled feature vectors: what classifiers are fitted to, and what a .nbf file holds. */
#pragma once

#include "model/looks.h"
#include "model/recipe.h"

/* Not thread-safe while it grows. */
typedef struct NbDataset {
    NbRecipe recipe;
    guint n_features;
    guint n_classes;
    GStrv classes;
    gboolean ordered; /* The order of the classes was given, so sorting leaves it. */
    gboolean grouped; /* Its groups are whole pictures or more, so two of them are worth keeping. */
    gboolean probing; /* Its altered copies are only scored, and never fitted to. Not saved. */
    NbLooks *looks;   /* NULL unless samples came from pictures. */

    gsize n_samples, capacity;
    float *features;   /* [sample][feature] */
    guint8 *labels;    /* [sample] */
    guint32 *groups;   /* [sample]: its image or rectangle. A group never straddles two folds. */
    guint8 *augmented; /* [sample]: 1 for an altered copy, which has its original's group */
} NbDataset;

NB_API NbDataset *nb_dataset_new(const NbRecipe *recipe, guint n_features);
NB_API void nb_dataset_free(NbDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbDataset, nb_dataset_free)

/* The index of the class, which is added if new; -1 for a name that no class may have, or for one
 * class too many. */
NB_API int nb_dataset_add_class(NbDataset *dataset, const char *name, GError **error);

/* Copies one sample in. */
NB_API void nb_dataset_append(NbDataset *dataset, const float *features, guint label, guint32 group,
                              gboolean augmented);

/* Appends all of `other`, matching classes by name and keeping its groups apart from those already
 * here. Fails, naming both, if the recipes differ. Without a recipe, the narrower is padded with
 * zeros. */
NB_API gboolean nb_dataset_join(NbDataset *dataset, const NbDataset *other, GError **error);

/* Sorts the classes by name, unless `ordered`, and relabels the samples. */
NB_API void nb_dataset_sort_classes(NbDataset *dataset);

/* Fills counts[class] with the number of samples, altered copies included. */
NB_API void nb_dataset_count(const NbDataset *dataset, guint64 *counts);

/* Reads a .nbf file, or its contents. Errors of the first name the path. */
NB_API NbDataset *nb_dataset_load(const char *path, GError **error);
NB_API NbDataset *nb_dataset_parse(const void *data, gsize size, GError **error);

/* Replaces `path` whole, or leaves it as it was. */
NB_API gboolean nb_dataset_save(const NbDataset *dataset, const char *path, GError **error);
