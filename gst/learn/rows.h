/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A choice of a dataset's samples, sorted by class. */
#pragma once

#include "learn/folds.h"

typedef struct NbRows {
    const NbDataset *dataset;
    gsize n;
    gsize *index;                     /* [row]: its sample */
    gsize starts[NB_MAX_CLASSES + 1]; /* Class c has the rows from starts[c] to starts[c + 1]. */
} NbRows;

/* The samples outside fold `held_out`, or all with NULL `folds`. The largest classes are thinned
 * evenly until no more than `most` rows are left. */
NbRows *nb_rows_new(const NbDataset *dataset, const NbFolds *folds, guint held_out, gsize most);
void nb_rows_free(NbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbRows, nb_rows_free)

static inline gsize nb_rows_in_class(const NbRows *rows, guint c)
{
    return rows->starts[c + 1] - rows->starts[c];
}

static inline const float *nb_rows_features(const NbRows *rows, gsize row)
{
    return rows->dataset->features + rows->index[row] * rows->dataset->n_features;
}

static inline guint nb_rows_label(const NbRows *rows, gsize row)
{
    return rows->dataset->labels[rows->index[row]];
}

/* Fills mean[width] and variance[width] over `n` rows of values[row][width]: those that `index`
 * lists, or with NULL the first. A column that does not vary gets exactly 0. */
void nb_moments(const float *values, const gsize *index, gsize n, gsize width, double *mean,
                double *variance);

/* The i-th of `kept` places out of `n`, ascending: one from each stretch of n / kept, at a place
 * in it that varies, so that no period in the data, such as a row of tiles, is followed. */
static inline gsize nb_thin(gsize i, gsize kept, gsize n)
{
    const gsize first = (guint64)i * n / kept, end = (guint64)(i + 1) * n / kept;

    return first + ((guint32)(i * 2654435761U) >> 8) % (end - first);
}
