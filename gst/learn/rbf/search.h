/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A search for cost and gamma, and its checkpoint: the scores so far, from which the swarm's
 * course follows again. */
#pragma once

#include "learn/rbf/rbf.h"
#include "learn/rbf/scorer.h"

#define NB_WORKER_NAME_BYTES 48
#define NB_MAX_FITS 1000000

typedef struct NbAttempt {
    NbRbfSettings settings;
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
    NbRbfSettings least, most; /* The bounds. */
    NbAttempt *attempts;       /* [generation][particle] */
    guint n_done, n_resumed;
    const NbAttempt *best; /* The most accurate, or NULL. */
    GArray *workers;       /* NbWorkerReport */
    double seconds;
} NbSearch;

void nb_search_free(NbSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSearch, nb_search_free)

static inline guint nb_search_size(const NbSearch *search)
{
    return search->n_particles * search->n_generations;
}

/* What tells this search from one on other samples or with other options. Free it with g_free(). */
char *nb_checkpoint_fingerprint(const NbRbfFit *fit, const NbSamples *samples,
                                const NbSearch *search);

/* Replaces `path` whole, or leaves it as it was. */
gboolean nb_checkpoint_save(const NbSearch *search, const char *fingerprint, const char *path,
                            GError **error);

/* Makes the search's attempts, with the scores of those that are done. Its particles and
 * generations, where 0, become the file's, and it never gets fewer generations than have begun. */
gboolean nb_checkpoint_load(NbSearch *search, const char *fingerprint, const char *path,
                            GError **error);
