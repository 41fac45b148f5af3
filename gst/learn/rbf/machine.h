/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A one-against-one support vector machine, with its twins that each hold one fold out. */
#pragma once

#include "learn/fit.h"
#include "learn/rbf/solver.h"

typedef struct NbRbfSettings {
    double cost, gamma;
} NbRbfSettings;

/* Fit f holds fold f out, and the last, fit `n_folds`, holds nothing out. Columns and pairs are as
 * in NbRbf. */
typedef struct NbMachine {
    const NbSamples *samples; /* Borrowed. */
    NbRbfSettings settings;
    guint n_folds;
    float *weights;   /* [fit][sample][column] */
    float *biases;    /* [fit][pair] */
    float *decisions; /* [sample][column]: of its own pairs, by the fit that held it out */
    guint n_rounds;   /* How many matrices it took. */
    guint n_unconverged;
} NbMachine;

/* The greatest share for nb_samples_draw() with which the solver can take on the two largest
 * classes; 1 if it can take all, and 0 if next to nothing. */
double nb_machine_share(const NbSolver *solver, const NbSamples *samples, guint n_folds);

/* Uses one matrix if the solver can hold it, and else one for each two groups of classes, down to
 * pair by pair, with the same result. Of `params` it uses `progress`. */
NbMachine *nb_machine_train(NbSolver *solver, const NbSamples *samples, NbRbfSettings settings,
                            guint n_folds, const NbFitParams *params, GError **error);
void nb_machine_free(NbMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbMachine, nb_machine_free)

/* The sample's weights in a fit, or NULL if all are 0. */
const float *nb_machine_weights(const NbMachine *machine, guint fit, guint sample);

/* Fills in the fit that holds nothing out, as NB_RBF_PAIRS and not calibrated. */
void nb_machine_export(const NbMachine *machine, NbRbf *rbf);

/* Fits the slopes and intercepts of `rbf` to the held-out decisions (Platt, 1999). */
void nb_machine_calibrate_pairs(const NbMachine *machine, NbRbf *rbf);

/* Fills logits[i][class] for the samples chosen[i], all of one fold, by the fit that held them out
 * and the slopes and intercepts of `rbf`. */
void nb_machine_logits(const NbMachine *machine, const NbRbf *rbf, guint fold, const guint *chosen,
                       guint n_chosen, guint n_threads, float *logits);
