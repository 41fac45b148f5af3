/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples that a machine is fitted to: a view of rows of numbers, sorted by class. */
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
    const float *values; /* [row][width], borrowed */
    guint width;
    guint n, n_classes;
    NbSample *at;                       /* [sample] */
    guint32 starts[NB_MAX_CLASSES + 1]; /* [class], and then the end */
    float cost_factors[NB_MAX_CLASSES]; /* [class] */
    guint n_folds;                      /* 0 if nothing can be held out. */
    float *mean;                        /* [width] */
    double spread;                      /* The mean squared distance from the mean, or 1. */
} NbSamples;

/* All of a dataset, whose sample i has the numbers values[i][width]. `folds` may be NULL. */
NbSamples *nb_samples_new(const NbDataset *dataset, const NbFolds *folds, const float *values,
                          guint width);
void nb_samples_free(NbSamples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSamples, nb_samples_free)

/* Sets the mean and the spread anew, for the maker of a view that has other values. */
void nb_samples_measure(NbSamples *samples);

/* The next two make smaller views, which keep the mean and the spread. */

/* The classes for which chosen[class] is set. */
NbSamples *nb_samples_of_classes(const NbSamples *samples, const gboolean *chosen);

/* The same share of each class, drawn at random; but small classes stay whole. */
NbSamples *nb_samples_draw(const NbSamples *samples, double share, guint64 seed);

/* How many of a class of `count` that draws. */
guint nb_samples_drawn(guint count, double share);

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

/* Fills out[width] with a row minus the mean: distances between small numbers lose less. */
void nb_samples_centre(const NbSamples *samples, const float *row, float *out);

/* Whether, for this gamma, samples lie so far from the mean that distances by products and norms
 * would be too coarse. */
gboolean nb_samples_need_differences(const NbSamples *samples, double gamma);

/* How many of the folds, from the first, hold enough samples for a steady score. */
guint nb_samples_folds_to_score(const NbSamples *samples);
