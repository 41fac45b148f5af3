/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How well a model labels samples whose classes are known. */
#pragma once

#include "engine/engine.h"
#include "model/dataset.h"

/* Confidences fall into this many equal bins for the calibration error. */
#define NB_CALIBRATION_BINS 15

/* A ratio with nothing under it is NaN. */
typedef struct NbClassFigures {
    guint64 n_samples, n_predicted;
    guint64 n_unknown; /* Of its samples. */
    double precision, recall;
    double true_coverage, predicted_coverage; /* Shares of all samples. */
} NbClassFigures;

typedef struct NbEvaluation {
    /* The model's classes, then those that only the samples have, which are always wrong. */
    guint n_classes;
    GStrv classes;
    NbClassFigures *figures; /* [class] */
    guint64 *confusion;      /* [true class][predicted class]; unknown samples are left out. */

    gsize n_samples;
    gint16 *truth, *labels; /* [sample]; a label may be NB_LABEL_UNKNOWN. */
    float *confidence;      /* [sample] */

    double accuracy;           /* Unknown counts as wrong. */
    double mean_recall;        /* Over the classes that have samples. */
    double calibration_error;  /* Expected, and before any sample is made unknown. */
    double unknown, untypical; /* Shares of all samples. */
} NbEvaluation;

/* The dataset has the model's number of features, and at least one sample. Classes are matched by
 * name. `threshold` and `novelty` are as in the element. */
NB_API NbEvaluation *nb_evaluate(NbEngine *engine, NbModel *model, const NbDataset *dataset,
                                 double threshold, double novelty);
NB_API void nb_evaluation_free(NbEvaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbEvaluation, nb_evaluation_free)

/* Fills `samples` with the most confident wrong labels, worst first, and returns how many there
 * are, up to `most`. No one confusion takes more than a quarter while others are left. */
NB_API guint nb_evaluation_worst(const NbEvaluation *evaluation, gsize *samples, guint most);
