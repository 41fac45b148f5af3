/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting an RBF support vector machine. This links into the tool alone. */
#pragma once

#include "learn/rbf/machine.h"

typedef enum NbSpace {
    NB_SPACE_AUTO,
    NB_SPACE_NONE,
    NB_SPACE_STANDARDISED,
    NB_SPACE_WHITENED,
} NbSpace;

/* The names that users type, by value, ending in NULL. */
extern const char *const nb_space_names[];

/* All zero works. */
typedef struct NbRbfParams {
    NbRbfSettings settings; /* Each is chosen from the data if 0. */
    NbSpace space;          /* The model's transform; a plain model has none. */
    NbMethod method;
    guint budget;      /* The most centres; 0 for any number. */
    guint64 max_bytes; /* As in NbSolverParams. */
    gboolean portable; /* With no budget, on the CPU: slower, and the same on every processor. */
} NbRbfParams;

/* The same data, seed, solver and kind of device give the same model. It fits on the first OpenCL
 * device of params->engine, if there is one. `report` may be NULL. */
NbModel *nb_fit_rbf(const NbDataset *dataset, const NbFitParams *params, const NbRbfParams *rbf,
                    NbFitReport *report, GError **error);

/* A fit whose transform is made, and whose settings may still change. It borrows what it was made
 * from. */
typedef struct NbRbfFit {
    const NbDataset *dataset;
    const NbFitParams *params;
    const NbRbfParams *asked;
    GPtrArray *devices; /* NbDeviceInfo, all of one kind */
    NbSolverParams solver;
    guint budget; /* 0 also if all samples fit within it. */
    double priors[NB_MAX_CLASSES];

    NbModel *model; /* Without its classifier. */
    NbSpace space;
    NbRbfSettings settings;
    float *axes; /* [row][axis]; NULL without a transform */
    NbSamples *samples;
    guint n_split_classes; /* As in NbFolds. */
} NbRbfFit;

/* The two halves of nb_fit_rbf(). The second may be called once. */
NbRbfFit *nb_rbf_fit_new(const NbDataset *dataset, const NbFitParams *params,
                         const NbRbfParams *rbf, GError **error);
NbModel *nb_rbf_fit_finish(NbRbfFit *fit, NbFitReport *report, GError **error);
void nb_rbf_fit_free(NbRbfFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbRbfFit, nb_rbf_fit_free)

/* Tells the user, through params->notice. */
void nb_rbf_fit_notice(const NbRbfFit *fit, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Draws this share of the fit's samples, and if that is not all, says that `work` uses only them.
 */
NbSamples *nb_rbf_fit_draw(const NbRbfFit *fit, double share, const char *work);

/* For nb_rbf_fit_new(): sets the fit's space and settings, and the model's transform, by trials
 * on some of the samples, which are still the features as they are. */
gboolean nb_rbf_fit_choose(NbRbfFit *fit, GError **error);
