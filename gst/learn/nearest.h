/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a memory of one class, as PatchCore does (Roth et al., 2022). */
#pragma once

#include "learn/fit.h"

#define NB_MAX_NEAREST_FEATURES 2048

/* A model of at most `n_cells` of the dataset's samples. The time goes by the product of the two
 * counts. The caller sets the alarm. */
NB_API NbModel *nb_fit_nearest(const NbDataset *dataset, guint n_cells, GError **error);
