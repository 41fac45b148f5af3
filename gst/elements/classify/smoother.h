/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Averages each sample's probabilities over time. */
#pragma once

#include "meta/build.h"

/* All zero is a smoother with no past. */
typedef struct NbSmoother {
    GArray *regions;      /* Where the regions that the averages belong to lay. */
    float *probabilities; /* [sample][class]: the current frame's, for the caller to fill. */
    float *averages;      /* [sample][class, and then how often it was novel] */
} NbSmoother;

/* Forgets the past. Needed whenever the classes, the tile size or the frame's size change. */
void nb_smoother_clear(NbSmoother *smoother);

/* Makes room for the result's samples, or fails for want of memory. A region keeps its past for as
 * long as its name and rectangle stay the same. */
gboolean nb_smoother_prepare(NbSmoother *smoother, const GstNbResult *result, GError **error);

/* Moves the averages the part `weight` of the way to the probabilities, and replaces the prepared
 * result's labels and confidences by theirs. A sample that comes as unknown counts as novel, and
 * one that has mostly been novel leaves as unknown. */
void nb_smoother_apply(NbSmoother *smoother, GstNbResult *result, float weight);
