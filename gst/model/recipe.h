/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recipe: all that turns pixels into numbers. */
#pragma once

#include "base/error.h"
#include "kernels/extractors.h"
#include "model/levels.h"

#define NB_DEFAULT_TILE_SIZE 32
#define NB_MIN_TILE_SIZE 8
#define NB_MAX_TILE_SIZE 1024

typedef enum NbScope {
    NB_SCOPE_TILES,
    NB_SCOPE_WHOLE,
} NbScope;

/* A sample's features are its sets in the order of NbSet; within a set, its blocks row by row.
 * With no sets, the features come from elsewhere, such as a LIBSVM file, and no picture can be
 * classified. */
typedef struct NbRecipe {
    NbScope scope;
    guint tile_size;
    guint block_columns, block_rows;
    guint sets;         /* A bit for each row of nb_extractors. */
    gboolean from_zero; /* With no sets: the LIBSVM file counted its features from 0. */
    NbLevels levels;
} NbRecipe;

#define NB_RECIPE_DEFAULT                                                                          \
    ((NbRecipe){NB_SCOPE_TILES, NB_DEFAULT_TILE_SIZE, 1, 1, .sets = 1U << NB_SET_TEXTURE})

/* Each reads a field as users type it ("whole", "4x4", "texture,context"), or fails with
 * NB_ERROR_USAGE. */
NB_API gboolean nb_recipe_parse_scope(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_blocks(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_sets(NbRecipe *recipe, const char *text, GError **error);

NB_API const char *nb_recipe_scope_name(const NbRecipe *recipe);
/* "texture,context"; free it with g_free(). */
NB_API char *nb_recipe_set_names(const NbRecipe *recipe);

NB_API gboolean nb_check_tile_size(gint64 tile_size, GError **error);
/* Whether pictures can be measured with the recipe. */
NB_API gboolean nb_recipe_check(const NbRecipe *recipe, GError **error);

/* Both are for a recipe that passes nb_recipe_check(), or has no sets. */
NB_API NbMeasuring nb_recipe_measuring(const NbRecipe *recipe);
NB_API guint nb_recipe_n_features(const NbRecipe *recipe);

/* Whether both give the same numbers. */
NB_API gboolean nb_recipe_equal(const NbRecipe *a, const NbRecipe *b);
