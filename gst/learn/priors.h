/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How common each class is taken to be. */
#pragma once

#include "model/dataset.h"
#include "model/model.h"

/* Fills priors[class], which sum to 1, from NULL or "counted", "equal", or "NAME=P,...". Classes
 * that a list leaves out share what it leaves of 1, by their counts; a full list is normalised.
 * Every class must have samples. Fails with NB_ERROR_USAGE. */
NB_API gboolean nb_priors_parse(const char *text, const NbDataset *dataset, double *priors,
                                GError **error);

/* Adds to the class_bias of a model that is calibrated for the dataset's own class counts what
 * turns those into `priors`. */
NB_API void nb_priors_apply(NbModel *model, const NbDataset *dataset, const double *priors);
