/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every way of fitting a model is asked and reports, and the steps that they share. */
#pragma once

#include "base/error.h"
#include "engine/engine.h"
#include "model/dataset.h"
#include "model/model.h"

/* All zero works. */
typedef struct NbFitParams {
    gboolean plain;
    const char *priors; /* As for nb_priors_parse(). */
    guint64 seed;
    NbEngineParams engine;
    /* Called on the fitting thread with the part done, from 0 to 1. May be NULL. */
    void (*progress)(const char *stage, double done, gpointer data);
    /* Called on the fitting thread with what the user should know. May be NULL. */
    void (*notice)(const char *message, gpointer data);
    gpointer data;
} NbFitParams;

/* How held-out samples were labelled. Starts as zero. */
typedef struct NbFitReport {
    guint n_folds;         /* That held any; 0 if the data allowed no cross-validation. */
    guint n_split_classes; /* As in NbFolds. */
    double accuracy;
    guint n_scored, n_right;
    struct {
        guint n_scored, n_right;
    } classes[NB_MAX_CLASSES];
    guint64 folds_seen; /* A bit for each. */
} NbFitReport;

/* The label that the model's sharpness and class_bias make of logits[class]. */
NB_API guint nb_predict(const NbModel *model, const float *logits);

/* Counts a sample of the class `truth`, which was held out in `fold`. */
NB_API void nb_fit_report_add(NbFitReport *report, guint fold, guint truth, guint label);

/* Starts any fit: refuses a dataset with no samples, an empty class or a number that is not finite,
 * and returns a model with its recipe, classes, class_samples and `plain`, and no transform. */
NB_API NbModel *nb_fit_begin(const NbDataset *dataset, const NbFitParams *params, GError **error);

/* Fits naive Bayes. The same data and seed give the same model. `report` may be NULL. */
NB_API NbModel *nb_fit_bayes(const NbDataset *dataset, const NbFitParams *params,
                             NbFitReport *report, GError **error);

/* Fills priors[class], which sum to 1, from NULL or "counted", "equal", "root" (of the counts), or
 * "NAME=P,...". Classes that a list leaves out share what it leaves of 1, by their counts; a full
 * list is normalised. Every class must have samples. Fails with NB_ERROR_USAGE. */
NB_API gboolean nb_priors_parse(const char *text, const NbDataset *dataset, double *priors,
                                GError **error);

/* Adds to the class_bias of a model that is calibrated for the dataset's own class counts what
 * turns those into `priors`. */
NB_API void nb_priors_apply(NbModel *model, const NbDataset *dataset, const double *priors);

/* Temperature scaling (Guo et al., 2017): finds the sharpness s for which softmax(s * logit + bias)
 * best predicts `labels`, from held-out logits[sample][class]. `bias` is [class], or NULL for 0.
 * With few samples s stays near 1. `loss`, unless NULL, gets the mean negative log-likelihood. */
NB_API float nb_calibrate(const float *logits, const guint8 *labels, gsize n_samples,
                          guint n_classes, const float *bias, double *loss);
