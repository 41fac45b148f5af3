/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the scores of good and bad parts say: where the threshold belongs, and how sure that is.
 * Scores come as ascending arrays of float. */
#pragma once

#include "kernels/api.h"

#include <glib.h>

#define NB_DEFAULT_FALSE_ALARMS 0.01

NB_API void nb_scores_sort(GArray *scores);
NB_API guint nb_scores_above(const GArray *scores, float threshold);

/* The chance that a bad part scores above a good one, with ties as half; NaN if either is empty. */
NB_API double nb_auroc(const GArray *good, const GArray *bad);

/* The score that the share `false_alarms` of new good parts is expected to exceed. `good` is not
 * empty. `relit`, their copies in other light, can only raise it. `bad` can move it into a gap
 * between good and bad scores, but never so that more of `good` exceed it. */
NB_API float nb_threshold(const GArray *good, const GArray *relit, const GArray *bad,
                          double false_alarms);

/* The upper 95% confidence bound on a share, of which `n_above` in `n` were seen (Clopper and
 * Pearson, 1934). */
NB_API double nb_share_at_most(guint n_above, guint n);
