/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A batch of two-class problems over one kernel matrix, and their solutions. */
#pragma once

#include "kernels/opencl/train/state.h"
#include "learn/samples.h"

typedef struct NbPairKey {
    guint8 first, second; /* Its classes; the first has y = +1. */
    guint8 fold;          /* Held out, or NB_FOLD_NONE. */
} NbPairKey;

typedef struct NbPairs {
    guint n;
    NbPairKey *keys;       /* [pair] */
    NbPairPlace *places;   /* [pair] */
    NbAscentState *states; /* [pair]: a solver sets at least bias, n_steps and converged */
    gsize total;           /* The samples of all pairs. */
    /* [offset + sample]: beta lies between 0 and box; f = K * beta, for held-out samples too. The
     * three lie behind one another. */
    float *box, *beta, *f;
    gboolean hasty; /* Give up early on a pair that converges slowly, as a search may. */
} NbPairs;

/* Every pair of classes that both have samples and for which `wanted`, unless NULL, is set at
 * nb_pair_index(). Each comes once for each of the first `n_folds` folds, and with `whole` once
 * with nothing held out. */
NbPairs *nb_pairs_new(const NbSamples *samples, const gboolean *wanted, guint n_folds,
                      gboolean whole, double cost);
void nb_pairs_free(NbPairs *pairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbPairs, nb_pairs_free)

/* After how many steps an ascent gives up. */
guint nb_pairs_max_steps(const NbPairs *pairs);

/* These solve one pair over a matrix whose rows are `stride` apart, and which has NB_MAX_LANES
 * finite entries more behind its end. */
typedef void NbPairFunc(NbPairs *pairs, guint index, const float *matrix, gsize stride);
NbPairFunc nb_pair_smo;
NbPairFunc nb_pair_ascent;

/* Sets a pair's bias from its beta and f. */
void nb_pair_set_bias(NbPairs *pairs, guint index);
