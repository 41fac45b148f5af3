/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-validation of models that have a mixture: what each sample scores when it is held out. */
#pragma once

#include "learn/fit.h"
#include "learn/samples.h"

/* Sets the transform and the mixture of a model that has only n_classes. Called on many threads. */
typedef void (*NbSamplesFitFunc)(NbModel *model, const NbSamples *rows, gconstpointer data);

typedef struct NbHoldoutParams {
    const NbDataset *dataset;
    const NbFolds *folds;
    gsize max_rows;
    NbSamplesFitFunc fit;
    gconstpointer fit_data;
    /* Unless NULL, this model is fitted to all the rows meanwhile. */
    NbModel *whole;
    /* For its threads and its progress, which goes under `stage`. May be NULL. */
    const NbFitParams *caller;
    const char *stage;
} NbHoldoutParams;

/* Of a very large dataset, only an even part is scored. */
typedef struct NbHoldout {
    gsize n;
    guint n_classes;
    gsize *samples;
    guint8 *labels;
    float *logits, *distances; /* [n][class] */
} NbHoldout;

NbHoldout *nb_holdout_run(const NbHoldoutParams *params);
/* The same table for some of the samples that a model was fitted to. */
NbHoldout *nb_holdout_taught(const NbModel *model, const NbDataset *dataset);
NB_API void nb_holdout_free(NbHoldout *holdout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbHoldout, nb_holdout_free)

/* The label that a model with this one's sharpness and class_bias gives entry `i`. */
static inline guint nb_holdout_predict(const NbHoldout *holdout, gsize i, const NbModel *model)
{
    return nb_predict(model, holdout->logits + i * holdout->n_classes);
}
