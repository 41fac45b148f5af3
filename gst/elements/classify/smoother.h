/* Averages each sample's probabilities over time. */
#pragma once

#include "meta/build.h"

/* All zero is a smoother with no past. */
typedef struct NbSmoother {
    GArray *regions; /* Where the regions that the averages belong to lay. */
    float *averages; /* [sample][class, and then how often it was novel] */
} NbSmoother;

/* Forgets the past. Needed whenever the classes, the tile size or the frame's size change. */
void nb_smoother_clear(NbSmoother *smoother);

/* Moves the averages the part `weight` of the way to probabilities[sample][class], and replaces the
 * result's labels and confidences by theirs. A sample that comes as unknown counts as novel, and
 * one that has mostly been novel leaves as unknown. A region keeps its past for as long as its name
 * and rectangle stay the same. */
void nb_smoother_apply(NbSmoother *smoother, GstNbResult *result, const float *probabilities,
                       float weight);
