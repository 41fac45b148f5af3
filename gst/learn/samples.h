/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples that something is fitted to: a view of a dataset, sorted by class. */
#pragma once

#include "learn/folds.h"

typedef struct NbSample {
    guint32 row;
    guint8 label;
    guint8 fold;   /* Or NB_FOLD_NONE. */
    guint8 scored; /* Whether it counts when held out; an altered copy does not. */
} NbSample;

/* Never changes once made, so any thread may read it. A class may be empty. */
typedef struct NbSamples {
    const NbDataset *dataset;
    const float *values; /* [row][width], borrowed */
    guint width;
    guint n, n_classes;
    NbSample *at;                       /* [sample] */
    guint32 starts[NB_MAX_CLASSES + 1]; /* [class], and then the end */
    float cost_factors[NB_MAX_CLASSES]; /* [class]: how much each of its samples counts */
    guint n_folds;                      /* 0 if nothing can be held out. */
    float *mean;                        /* [width]; NULL until nb_samples_measure() */
    gboolean portable;                  /* Whether rbf must round alike on every processor. */
    double spread;                      /* The mean squared distance from the mean, or 1. */
} NbSamples;

/* The samples outside fold `held_out`, which may be NB_FOLD_NONE; `folds` may be NULL. The largest
 * classes are thinned evenly until no more than `most` are left. */
NB_API NbSamples *nb_samples_new(const NbDataset *dataset, const NbFolds *folds, guint held_out,
                                 gsize most);
NB_API void nb_samples_free(NbSamples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSamples, nb_samples_free)

/* Sets the mean and the spread, which rbf needs. */
NB_API void nb_samples_measure(NbSamples *samples);

/* The next two make smaller views, which keep the mean and the spread. */

/* The classes for which chosen[class] is set. */
NB_API NbSamples *nb_samples_of_classes(const NbSamples *samples, const gboolean *chosen);

/* The same share of each class, drawn at random; but small classes stay whole. */
NB_API NbSamples *nb_samples_draw(const NbSamples *samples, double share, guint64 seed);

/* How many of a class of `count` that draws. */
NB_API guint nb_samples_drawn(guint count, double share);

static inline guint nb_samples_count(const NbSamples *samples, guint label)
{
    return samples->starts[label + 1] - samples->starts[label];
}

static inline const float *nb_samples_row(const NbSamples *samples, guint i)
{
    return samples->values + (gsize)samples->at[i].row * samples->width;
}

/* Whether a fit without this fold leaves the sample out; NB_FOLD_NONE leaves none out. */
static inline gboolean nb_sample_held_out(const NbSample *sample, guint fold)
{
    return fold != NB_FOLD_NONE && sample->fold == fold;
}

/* How many of the folds, from the first, hold enough samples for a steady score. */
NB_API guint nb_samples_folds_to_score(const NbSamples *samples);

/* Fills mean[width] and variance[width] over `n` rows of values[row][width]: those of the samples
 * `at`, or with NULL the first. A column that does not vary gets exactly 0. */
NB_API void nb_moments(const float *values, const NbSample *at, gsize n, gsize width, double *mean,
                       double *variance);

/* The i-th of `kept` places out of `n`, ascending: one from each stretch of n / kept, at a place
 * in it that varies, so that no period in the data, such as a row of tiles, is followed. */
static inline gsize nb_thin(gsize i, gsize kept, gsize n)
{
    const gsize first = (guint64)i * n / kept, end = (guint64)(i + 1) * n / kept;

    return first + ((guint32)(i * 2654435761U) >> 8) % (end - first);
}
