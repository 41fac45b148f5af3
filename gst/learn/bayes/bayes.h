/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Naive Bayes for comparing recipes. The full fit is in learn/fit.h. */
#pragma once

#include "learn/holdout.h"

/* Cross-validates one Gaussian a class, on some thousands of the samples. Prepares
 * `calibration`, a new model, for nb_holdout_predict(). Every class has samples; priors that do
 * not fit the classes are taken as counted. */
NB_API NbHoldout *nb_bayes_try(const NbDataset *dataset, const NbFitParams *params,
                               NbModel *calibration);
