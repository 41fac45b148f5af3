/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A dense layer with a budget of centres, for video rates: k-means, and an output layer by logistic
 * regression that pays, as a support vector machine does, for its norm in the kernel's space. */
#pragma once

#include "learn/rbf/machine.h"

/* With more, the output layer takes longer to fit than all support vectors. */
#define NB_MAX_DENSE_CENTRES 4096

typedef struct NbDense NbDense;

/* Places at most `budget` centres. `samples` is borrowed. */
NbDense *nb_dense_new(const NbSamples *samples, guint budget, guint64 seed, guint n_threads);
void nb_dense_free(NbDense *dense);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbDense, nb_dense_free)

/* The greatest share for nb_samples_draw() that a dense layer has memory for. */
double nb_dense_share(const NbSamples *samples, guint budget, const NbSolverParams *params);

/* Fits the output layer without one fold, or with NB_FOLD_NONE to all. Returns
 * logits[sample][class] for all samples, valid until the next fit. */
const float *nb_dense_fit(NbDense *dense, NbRbfSettings settings, guint fold);

/* Fills in the last fit, as NB_RBF_DENSE. */
void nb_dense_export(const NbDense *dense, NbRbf *rbf);
