/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scores settings on held-out folds, keeping from one to the next what does not change. */
#pragma once

#include "learn/rbf/machine.h"

typedef struct NbScore {
    /* The part of the held-out samples whose class wins against every other. */
    double accuracy;
    /* The same with a soft edge, which is steadier: a narrow win counts little more than half. */
    double soft;
} NbScore;

/* Has no pointers, so that it can be sent to another process. */
typedef struct NbScorerParams {
    NbSolverParams solver;
    guint n_folds; /* How many of the samples' folds are scored, from the first. */
    guint budget;  /* If not 0, a dense layer with so many centres is scored, on the CPU. */
    guint64 seed;
    double max_gamma;
} NbScorerParams;

/* One thread at a time. The same samples, parameters and kind of device give the same scores. */
typedef struct NbScorer NbScorer;

/* `samples` is borrowed, and must be no more than nb_scorer_share() allows. */
NbScorer *nb_scorer_new(const NbDeviceInfo *device, const NbSamples *samples,
                        const NbScorerParams *params, GError **error);
void nb_scorer_free(NbScorer *scorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbScorer, nb_scorer_free)

/* The greatest share for nb_samples_draw() that the device can score; 0 and an error if none. */
double nb_scorer_share(const NbDeviceInfo *device, const NbSamples *samples,
                       const NbScorerParams *params, GError **error);

gboolean nb_scorer_score(NbScorer *scorer, NbRbfSettings settings, NbScore *score, GError **error);
