/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When a sample is unknown, when it is untypical, and when a frame is unfamiliar: for streams,
 * files and evaluation alike. */
#pragma once

#include "engine/engine.h"

/* The properties `threshold` and `novelty`, worked out for one model. */
typedef struct NbDecider {
    float threshold;
    double novelty;
    /* [label - NB_LABEL_SKIPPED], so that loops need not test for skipped tiles. */
    float untypical_bounds[NB_MAX_CLASSES - NB_LABEL_SKIPPED];
    float novelty_bounds[NB_MAX_CLASSES - NB_LABEL_SKIPPED];
} NbDecider;

NB_API void nb_decider_init(NbDecider *decider, const NbModel *model, double threshold,
                            double novelty);

/* The two steps, in their order, on the labels, confidence and distance of `n` samples. A stream
 * smooths between them. The first also sets untypical[sample] to 0 or 1. */
NB_API void nb_reject_novel(const NbDecider *decider, const NbOutput *output, gsize n,
                            guint8 *untypical);
NB_API void nb_reject_unsure(const NbDecider *decider, const NbOutput *output, gsize n);

/* Whether a frame looks unlike all that the model was taught on. `input` is what was classified. */
NB_API gboolean nb_is_unfamiliar(const NbModel *model, const NbPicture *frame,
                                 const NbInput *input);

/* Both steps at once. Returns how many samples are untypical. */
NB_API gsize nb_decide(const NbModel *model, double threshold, double novelty,
                       const NbOutput *output, gsize n);
