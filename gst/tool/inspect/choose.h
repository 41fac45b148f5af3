/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the recipe of an inspection, by how well it tells bad parts from good. */
#pragma once

#include "tool/inspect/parts.h"

/* Sets what was not given of `recipe`, which starts as that of the parts' options, and prints what
 * it compared. `how` has all but a dataset and its specimens. */
gboolean nb_choose_inspection(NbRecipe *recipe, const NbParts *parts, NbInspection how,
                              GError **error);

/* The place in nb_peak_choices that suits the held-out specimens. Unless NULL, `auroc` gets what it
 * reaches. */
guint nb_choose_peaks(const GArray *specimens, double *auroc);

/* The recipe as options of `train`. Free it with g_free(). */
char *nb_inspection_options(const NbRecipe *recipe);
