/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How well one recipe labels the pool's pictures when they are held out. */
#pragma once

#include "learn/fit.h"
#include "tool/auto/pool.h"

/* With masks, the mean IoU by pixels. Otherwise the mean over classes of the share that is found,
 * by area where there are tiles. */
typedef struct NbTrial {
    double clean, dim; /* On the pictures as they are, and on their dim copies. */
    guint n_scored;    /* Samples; 0 if none could be held out. */
} NbTrial;

/* Sets the recipe's size if it is open. Of the options, only --group and --augment night are used,
 * and only --group can fail. */
gboolean nb_trial_run(NbTrial *trial, const NbPool *pool, NbRecipe *recipe,
                      const NbSourceOptions *options, NbEngine *engine, const NbFitParams *params,
                      GError **error);
