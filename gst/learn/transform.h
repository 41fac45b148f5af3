/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting and applying a model's transform from features to axes. */
#pragma once

#include "learn/samples.h"
#include "model/model.h"

/* With more features than this, whitening keeps only leading principal components. */
#define NB_MAX_WHITENED_FEATURES 512

/* Whitening puts at least this many telling axes first, where there are so many. */
#define NB_LEADING_AXES 8

/* Sets the model's n_features, n_axes, offset and scale, for a mean of 0 and a deviation of 1. */
NB_API void nb_transform_standardise(NbModel *model, const NbDataset *dataset);

/* Standardises, and sets the matrix that whitens the covariance within classes with `ridge` added
 * to its diagonal. The axes that tell classes apart come first; the other rows lead with zeros. */
NB_API void nb_transform_whiten(NbModel *model, const NbDataset *dataset, double ridge);

/* Fills axes[n][axis] from rows of values[row][feature]: those of the samples `at`, or with NULL
 * the first. The engine may round otherwise. */
NB_API void nb_transform_apply(const NbModel *model, const float *values, const NbSample *at,
                               gsize n, float *axes);

/* Returns the dataset with mixtures of its leading principal components as features, and sets
 * `reduction` to the transform that gives them; the rows of its matrix are orthonormal. Returns
 * NULL if the features are few enough to whiten as they are. */
NbDataset *nb_principal_reduce(const NbDataset *dataset, guint64 seed, NbModel *reduction);

/* Turns the transform of a model that was fitted to reduced features into one of the original
 * features. It has an offset, a scale and a matrix. */
void nb_principal_prepend(NbModel *model, const NbModel *reduction);
