/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting the bounds past which a sample resembles nothing that was taught. */
#pragma once

#include "learn/holdout.h"

/* Gives a model whose classifier is not bayes its mixture and its novelty bounds. Its classes and
 * its transform, which is none or one from transform.h, are already set. */
NB_API void nb_novelty_fit(NbModel *model, const NbDataset *dataset, guint64 seed);

/* Sets the model's bounds from the distances of the dataset's held-out samples. With none it has no
 * bounds. */
void nb_novelty_set_bounds(NbModel *model, const NbDataset *dataset, const NbHoldout *holdout);
