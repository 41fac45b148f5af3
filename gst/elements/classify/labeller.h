/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's pictures into results. Only the streaming thread uses it. */
#pragma once

#include "elements/classify/settings.h"
#include "meta/build.h"

typedef struct NbLabeller NbLabeller;

NbLabeller *nb_labeller_new(const NbEngineParams *params, GError **error);
void nb_labeller_free(NbLabeller *self);

NbEngine *nb_labeller_get_engine(NbLabeller *self);

/* Takes references, for the frames that follow. */
void nb_labeller_configure(NbLabeller *self, NbSettings *settings, NbModel *model);

/* Starts smoothing afresh. */
void nb_labeller_forget(NbLabeller *self);

/* `buffer` has the regions of interest. `elapsed` is the stream's seconds since the last call.
 * Fills in `stats` too. Fails only on regions past the limits, and for want of memory. */
GstNbResult *nb_labeller_run(NbLabeller *self, GstBuffer *buffer, const NbPicture *picture,
                             const NbStamp *stamp, double elapsed, NbEngineStats *stats,
                             GError **error);
