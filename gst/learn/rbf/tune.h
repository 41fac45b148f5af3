/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searching cost and gamma with a particle swarm, over any number of workers. */
#pragma once

#include "learn/rbf/search.h"

#define NB_DEFAULT_PARTICLES 16
#define NB_DEFAULT_GENERATIONS 8

/* Has no pointers, so that it can be sent to another process. */
typedef struct NbFitOutcome {
    NbScore score;
    char failure[256]; /* Empty, or why the worker can do no more. */
} NbFitOutcome;

typedef struct NbWorker NbWorker;

/* Something that scores one setting at a time: a device here, or a process elsewhere. All are
 * called on the searching thread, and none may block for long. */
struct NbWorker {
    char name[NB_WORKER_NAME_BYTES];
    gboolean remote; /* Then it has no deadline of its own, and the search sets one. */
    /* Starts a fit; the next is given only after this one's outcome is taken. */
    void (*give)(NbWorker *worker, NbRbfSettings settings);
    /* FALSE while the fit is not done. */
    gboolean (*take)(NbWorker *worker, NbFitOutcome *outcome);
    /* `busy`: it has a fit whose outcome will never be taken. */
    void (*dismiss)(NbWorker *worker, gboolean busy);
};

/* One fit, for any kind of worker. `*scorer` starts as NULL, and is made on the first. */
NbFitOutcome nb_worker_score(NbScorer **scorer, const NbDeviceInfo *device,
                             const NbSamples *samples, const NbScorerParams *params,
                             NbRbfSettings settings);

/* Adds each NbWorker besides this process's first device, which is then the only one used here. */
typedef void NbRecruitFunc(GPtrArray *workers, const NbRbfFit *fit, const NbSamples *samples,
                           const NbScorerParams *params);

/* All zero works. The functions are called on the searching thread. */
typedef struct NbTuneParams {
    guint n_particles, n_generations; /* 0: the checkpoint's, or the default. */
    guint n_folds;                    /* How many score a fit; 0 is enough for 4,000 samples. */
    const char *checkpoint;           /* Where the scores are kept as they come. */
    gboolean resume;                  /* Start with those that are there. */
    /* A remote worker is lost after this plus a hundred times the slowest fit; 0 is two
     * minutes. */
    double patience_seconds;

    NbRecruitFunc *recruit;
    /* After each fit, and with `generation_over` after each generation. */
    void (*progress)(const NbSearch *search, gboolean generation_over, gpointer data);
    /* Once this is true, the search ends with the fits that are under way. */
    gboolean (*interrupted)(void);
    gpointer data;
} NbTuneParams;

/* Leaves the best settings in `fit`, and takes lost devices out of it. A setting that its params
 * give stays fixed. The result does not depend on the number of workers, if they are of one kind.
 */
NbSearch *nb_tune(NbRbfFit *fit, const NbTuneParams *params, GError **error);
