/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Searching cost and gamma with a particle swarm, over any number of workers. */
#pragma once

#include "learn/rbf/rbf.h"
#include "learn/rbf/worker.h"

#define NB_DEFAULT_PARTICLES 16
#define NB_DEFAULT_GENERATIONS 8
#define NB_MAX_FITS 1000000

typedef struct NbAttempt {
    NbSettings settings;
    NbScore score;
    gboolean done;
} NbAttempt;

typedef struct NbWorkerReport {
    char name[NB_WORKER_NAME_BYTES];
    guint n_fits;
    gboolean lost;
} NbWorkerReport;

typedef struct NbSearch {
    guint n_particles, n_generations, n_folds;
    NbSettings least, most; /* The bounds. */
    NbAttempt *attempts;    /* [generation][particle] */
    guint n_done, n_resumed;
    const NbAttempt *best; /* The most accurate, or NULL. */
    GArray *workers;       /* NbWorkerReport */
    double seconds;
} NbSearch;

/* Adds each NbWorker besides this process's first device, which is then the only one used here. */
typedef void NbRecruitFunc(GPtrArray *workers, const NbRbfFit *fit, const NbSamples *samples,
                           const NbScorerParams *params);

/* All zero works. The functions are called on the searching thread. */
typedef struct NbTuneParams {
    guint n_particles, n_generations; /* 0: the checkpoint's, or the default. */
    guint n_folds;                    /* How many score a fit; 0 is enough for 4,000 samples. */
    const char *checkpoint;           /* Where the scores are kept as they come. */
    gboolean resume;                  /* Start with those that are there. */
    /* A worker that may hang is lost after this plus a hundred times the slowest fit; 0 is two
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
void nb_search_free(NbSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSearch, nb_search_free)

static inline guint nb_search_size(const NbSearch *search)
{
    return search->n_particles * search->n_generations;
}
