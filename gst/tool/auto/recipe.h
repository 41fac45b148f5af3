/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses what was not given of a recipe, by trials. */
#pragma once

#include "learn/fit.h"
#include "tool/auto/pool.h"

/* Sets options->recipe to the cheapest candidate that is about as good as the best, and prints
 * what it compared. The pool has two classes or more. */
gboolean nb_choose_recipe(NbSourceOptions *options, const NbPool *pool, NbEngine *engine,
                          const NbFitParams *params, GError **error);

/* The fields that --auto chooses, as options of `train`. Free it with g_free(). */
char *nb_recipe_to_options(const NbRecipe *recipe);
