/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* change-threshold: lets unchanged samples keep what the engine last gave for them. */
#pragma once

#include "elements/classify/tile-state.h"
#include "engine/engine.h"

/* As nb_engine_classify(), for the samples that are stale; see nb_find_changes(). `state` has a
 * region for each area. Fails only for want of memory. */
gboolean nb_classify_changes(NbEngine *engine, NbModel *model, const NbInput *input,
                             const NbOutput *output, double threshold, NbTileState *state,
                             GError **error);

/* Call it when the model, the picture's size or colours, or the output's arrays change. */
void nb_forget_changes(NbTileState *state);
