/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Dividing a dataset into folds for cross-validation. */
#pragma once

#include "model/dataset.h"

#define NB_DEFAULT_FOLDS 5
/* The fold of a sample that is never held out, since its class has no other. */
#define NB_FOLD_NONE 255

typedef struct NbFolds {
    guint n_folds;         /* 0 if nothing can be held out. A fold may be empty. */
    guint8 *of;            /* [sample]: its fold, or NB_FOLD_NONE */
    guint n_split_classes; /* Classes whose groups had to be cut. */
} NbFolds;

/* Makes `n_folds` folds, from 2 to 254, such that every class that has samples keeps some when any
 * one fold is held out. Groups stay whole, and most neighbouring groups, which in a video look
 * alike, stay together; a class with fewer than three groups, or two if the dataset is `grouped`,
 * is cut into contiguous runs instead. `seed` shuffles only samples that did not come from
 * pictures. Score only unaugmented samples. */
NB_API NbFolds *nb_folds_new(const NbDataset *dataset, guint n_folds, guint64 seed);
NB_API void nb_folds_free(NbFolds *folds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbFolds, nb_folds_free)
