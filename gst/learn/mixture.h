/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a few Gaussians to each class by expectation maximisation, and scoring with them. */
#pragma once

#include "learn/samples.h"
#include "model/model.h"

/* Of one class, in the mixtures that are fitted here. */
#define NB_MAX_GAUSSIANS 32

/* Empties the mixture, and makes room for `capacity` Gaussians. */
void nb_mixture_init(NbMixture *mixture, guint n_classes, guint capacity, guint n_axes);

/* Fits the mixture anew to points[row][n_axes], which spread by about 1, with `average` Gaussians a
 * class at most: more for large classes, and fewer for those with few rows. The priors are the
 * classes' shares of the rows. */
void nb_mixture_fit(NbMixture *mixture, const NbSamples *rows, const float *points, guint n_axes,
                    guint average, guint64 seed);

/* Gives a mixture of one Gaussian a class the unit variance that whitening aims at, which makes it
 * linear discriminant analysis. */
void nb_mixture_make_linear(NbMixture *mixture, const NbSamples *rows);

/* Adds to every Gaussian's variance along one axis. */
void nb_mixture_widen(NbMixture *mixture, guint axis, double variance);

/* Changes the priors from the classes' shares of the rows to their shares of the whole dataset. */
void nb_mixture_count_priors(NbMixture *mixture, const NbSamples *rows);

/* Fills logits[class] and distances[class] for one sample's axes, as model.h defines them. */
void nb_mixture_score(const NbModel *model, const float *axes, float *logits, float *distances);
