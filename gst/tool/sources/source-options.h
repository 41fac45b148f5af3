/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that label sources, and those that make a recipe. */
#pragma once

#include "model/recipe.h"
#include "tool/sources/level-options.h"

/* As typed, or NULL. */
typedef struct NbRecipeText {
    char *scope, *tile_size, *blocks, *features, *augment, *group, *seed;
    char *network, *scale, *size, *depth;
} NbRecipeText;

/* What the options below fill in. Start from NB_SOURCE_OPTIONS_INIT. */
typedef struct NbSourceOptions {
    /* Each is given once for all sources, or once for each source of pictures. */
    GStrv regions, masks, labels;
    char *classes;

    NbRecipe recipe;
    /* If set, a .nbf with another recipe is refused. Otherwise the file sets the recipe. */
    gboolean recipe_given;
    guint augment; /* NbAugment flags */
    guint64 seed;
    NbRecipeText typed;
    NbLevelOptions levels;
    gboolean finds_range; /* From the examples. */

    /* No option: keeps the classes that a file lists and no sample has. */
    gboolean keep_empty_classes;
} NbSourceOptions;

#define NB_SOURCE_OPTIONS_INIT ((NbSourceOptions){.recipe = NB_RECIPE_DEFAULT})

/* --regions, --masks, --classes, --label, --range and --bands. `options` must outlive the context.
 */
void nb_source_options_add(NbSourceOptions *options, GOptionContext *context);

/* --scope and all else that makes a recipe, --augment, --group and --seed. `eval` leaves these out,
 * and sets `recipe` and `recipe_given` from its model. */
void nb_recipe_options_add(NbSourceOptions *options, GOptionContext *context);
