/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reducing thousands of features to their leading principal components, in linear time. */
#pragma once

#include "model/dataset.h"
#include "model/model.h"

/* Returns the dataset with fewer features, and sets `reduction` to the transform that gives them;
 * the rows of its matrix are orthonormal. */
NbDataset *nb_principal_reduce(const NbDataset *dataset, guint64 seed, NbModel *reduction);

/* Turns the transform of a model that was fitted to reduced features into one of the original
 * features. It has an offset, a scale and a matrix. */
void nb_principal_prepend(NbModel *model, const NbModel *reduction);
