/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a classifier for measured examples, by trials. */
#pragma once

#include "learn/fit.h"

/* Prints what it compared. The dataset has two classes or more. */
NbClassifier nb_choose_classifier(const NbDataset *dataset, const NbFitParams *params);
