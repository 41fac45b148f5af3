/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every way of fitting a model is asked, and what it reports. */
#pragma once

#include "engine/engine.h"
#include "model/dataset.h"

/* All zero works. */
typedef struct NbFitParams {
    gboolean plain;
    const char *priors; /* NULL or "counted", "equal", or "NAME=P,...". */
    guint64 seed;
    NbEngineParams engine;
    /* Called on the fitting thread with the part done, from 0 to 1. May be NULL. */
    void (*progress)(const char *stage, double done, gpointer data);
    /* Called on the fitting thread with what the user should know. May be NULL. */
    void (*notice)(const char *message, gpointer data);
    gpointer data;
} NbFitParams;

typedef struct NbFitReport {
    guint n_folds;   /* 0 if the data allowed no cross-validation. */
    double accuracy; /* On held-out samples. */
} NbFitReport;

/* Starts any fit: refuses a dataset with no samples, an empty class or a number that is not finite,
 * and returns a model with its recipe, classes, class_samples and `plain`, and no transform. */
NB_API NbModel *nb_fit_begin(const NbDataset *dataset, const NbFitParams *params, GError **error);

/* Fits naive Bayes. The same data and seed give the same model. `report` may be NULL. */
NB_API NbModel *nb_fit_bayes(const NbDataset *dataset, const NbFitParams *params,
                             NbFitReport *report, GError **error);
