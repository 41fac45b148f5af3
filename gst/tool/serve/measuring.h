/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns photos into samples, on the fitting thread. */
#pragma once

#include "engine/engine.h"
#include "tool/serve/album.h"
#include "tool/serve/conf.h"

typedef struct NbMeasurer {
    NbKind kind;
    NbEngine *engine;
    NbRecipe recipes[NB_MAX_RECIPES]; /* Those that are worth trying, the likeliest first. */
    guint n_recipes;
} NbMeasurer;

/* Sets the recipes, for pictures like the newest of these photos that can be read. */
gboolean nb_measurer_choose(NbMeasurer *measurer, NbPhoto *const *photos, guint n, GError **error);

/* Gives the photo its samples of each recipe, unless it has them, and says in `opinion` what that
 * has shown. The samples of the picture itself come before those of its copies. */
void nb_measurer_run(const NbMeasurer *measurer, NbPhoto *photo, gboolean with_copies,
                     NbOpinion *opinion);
