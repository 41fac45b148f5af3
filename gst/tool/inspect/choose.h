/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the recipe of an inspection, by how well it tells bad parts from good. */
#pragma once

#include "tool/inspect/parts.h"

/* Chooses the fields of `recipe` that the user left open, and prints what it compared. `how` needs
 * no dataset or specimens. */
gboolean nb_choose_inspection(NbRecipe *recipe, const NbParts *parts, NbInspection how,
                              GError **error);

/* The index into nb_peak_choices that best tells the held-out specimens apart. `auroc`, which may
 * be NULL, gets its AUROC. */
guint nb_choose_peaks(const GArray *specimens, double *auroc);

/* The recipe as options of `train`. Free it with g_free(). */
char *nb_inspection_options(const NbRecipe *recipe);
