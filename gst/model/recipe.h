/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recipe: all that turns pixels into numbers. */
#pragma once

#include "base/error.h"
#include "kernels/extractors.h"
#include "model/levels.h"
#include "model/network.h"

#define NB_DEFAULT_TILE_SIZE 32
#define NB_MIN_TILE_SIZE 8
#define NB_MAX_TILE_SIZE 1024

#define NB_NETWORK_SETS (1U << NB_SET_NET | 1U << NB_SET_NET_LARGE)
#define NB_DEFAULT_SIZE 160
#define NB_MIN_SIZE 32
#define NB_MAX_SIZE 1024
#define NB_DEPTH_EARLY G_MAXUINT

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

    /* These only count with one of NB_NETWORK_SETS, and 0 is each one's default. */
    const NbNetwork *network;
    float scale; /* For tiles: 0.25, 0.5, 1 (the default) or 2. */
    guint size;  /* For whole samples: the side that each is brought to. */
    guint depth; /* How many layers are run, or NB_DEPTH_EARLY; by default, all. */
} NbRecipe;

#define NB_RECIPE_DEFAULT                                                                          \
    ((NbRecipe){NB_SCOPE_TILES, NB_DEFAULT_TILE_SIZE, 1, 1, .sets = 1U << NB_SET_TEXTURE})

/* Each reads a field as users type it ("whole", "4x4", "texture,context", "0.5", "early"), or fails
 * with NB_ERROR_USAGE. Sets that name a network also load its shipped weights. */
NB_API gboolean nb_recipe_parse_scope(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_blocks(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_sets(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_scale(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_size(NbRecipe *recipe, const char *text, GError **error);
NB_API gboolean nb_recipe_parse_depth(NbRecipe *recipe, const char *text, GError **error);
/* Other weights take the place of the network that the sets name, or else join them as net. */
NB_API gboolean nb_recipe_load_network(NbRecipe *recipe, const char *path, GError **error);
/* The sets alone, for a caller that brings the weights. */
NB_API gboolean nb_parse_set_names(const char *text, guint *sets, GError **error);

NB_API const char *nb_recipe_scope_name(const NbRecipe *recipe);
/* "texture,context"; free it with g_free(). */
NB_API char *nb_recipe_set_names(const NbRecipe *recipe);

NB_API gboolean nb_check_tile_size(gint64 tile_size, GError **error);
/* Whether pictures can be measured with the recipe. */
NB_API gboolean nb_recipe_check(const NbRecipe *recipe, GError **error);

/* These are for a recipe that passes nb_recipe_check(), or has no sets. */
NB_API NbMeasuring nb_recipe_measuring(const NbRecipe *recipe);
NB_API guint nb_recipe_n_features(const NbRecipe *recipe);
NB_API void nb_recipe_use_network(const NbRecipe *recipe, NbNetworkUse *use);

/* The fields, with their defaults applied. The network is NULL if no set needs it, and the others
 * are for a recipe that has one. */
NB_API const NbNetwork *nb_recipe_network(const NbRecipe *recipe);
NB_API float nb_recipe_scale(const NbRecipe *recipe);
NB_API guint nb_recipe_size(const NbRecipe *recipe);
NB_API guint nb_recipe_depth(const NbRecipe *recipe);

/* Whether both give the same numbers. */
NB_API gboolean nb_recipe_equal(const NbRecipe *a, const NbRecipe *b);
