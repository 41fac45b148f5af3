/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The space in which classes are round, and the directions in it that tell them apart. */
#pragma once

#include "learn/samples.h"
#include "model/model.h"

/* Sets the model's n_features, n_axes, offset and scale. Unless NULL, varies[feature] gets whether
 * the feature has more than one value. */
void nb_standardise_rows(NbModel *model, const NbSamples *rows, guint8 *varies);

/* Applies the model's offset and scale to one sample. */
static inline void nb_standardise(const NbModel *model, const float *features, float *standardised)
{
    for (guint f = 0; f < model->n_features; f++)
        standardised[f] =
            model->offset ? (features[f] - model->offset[f]) * model->scale[f] : features[f];
}

typedef struct NbWhitened {
    const NbSamples *rows;
    guint width, n_varying;
    guint8 *varies; /* [feature] */
    float *matrix;  /* [width][width], lower triangular: from standardised features to points */
    float *points;  /* [row][width] */
    float *drift;   /* [feature]: a variance that the rows do not show, once standardised */
    float *means;   /* [class][width] */
} NbWhitened;

/* Standardises the model as above, and whitens the covariance within classes. `ridge` is added to
 * its diagonal, beside what the number of rows calls for, and so is the square of drift[feature],
 * which is in the features' own units and may be NULL. Borrows `rows`. */
NbWhitened *nb_whitened_new(NbModel *model, const NbSamples *rows, double ridge,
                            const float *drift);
void nb_whitened_free(NbWhitened *whitened);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbWhitened, nb_whitened_free)

/* Orthonormal directions[*n][width]: first those along which the classes' means differ, then those
 * along which classes are least like one round Gaussian. Lowers `*n` to what there is. */
float *nb_whitened_directions(const NbWhitened *whitened, guint *n, guint64 seed);

/* The variance that drift adds along a direction. */
double nb_whitened_drift_along(const NbWhitened *whitened, const float *direction);

/* Sets the model's matrix: of its `n_axes`, the first `n` follow `directions`, which need not be
 * orthonormal, and the others measure what those leave out. Where they are too few to measure all
 * of it, they lie at random, so that a change along any direction shows in them alike. */
void nb_whitened_set_matrix(const NbWhitened *whitened, const float *directions, guint n,
                            guint n_axes, NbModel *model);
