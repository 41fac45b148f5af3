/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Something that scores one setting at a time for a search: a device here, or a process elsewhere.
 */
#pragma once

#include "learn/rbf/scorer.h"

#define NB_WORKER_NAME_BYTES 48

/* Has no pointers, so that it can be sent to another process. */
typedef struct NbOutcome {
    NbScore score;
    char failure[256]; /* Empty, or why the worker can do no more. */
} NbOutcome;

typedef struct NbWorker NbWorker;

/* All are called on the searching thread, and none may block for long. */
struct NbWorker {
    char name[NB_WORKER_NAME_BYTES];
    gboolean may_hang; /* Then a search stops waiting for it in the end. */
    /* Starts a fit; the next is given only after this one's outcome is taken. */
    void (*give)(NbWorker *worker, NbSettings settings);
    /* FALSE while the fit is not done. */
    gboolean (*take)(NbWorker *worker, NbOutcome *outcome);
    /* `busy`: it has a fit whose outcome will never be taken. */
    void (*dismiss)(NbWorker *worker, gboolean busy);
};

/* Scores on a thread of its own. The samples' values must last until its first outcome. */
NbWorker *nb_device_worker_new(const NbDeviceInfo *device, const NbSamples *samples,
                               const NbScorerParams *params);

/* One fit, for any kind of worker. `*scorer` starts as NULL, and is made on the first. */
NbOutcome nb_worker_score(NbScorer **scorer, const NbDeviceInfo *device, const NbSamples *samples,
                          const NbScorerParams *params, NbSettings settings);
