/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns one stream's pictures into results. It knows no element and no buffer. One thread at a
 * time. */
#pragma once

#include "elements/classify/settings.h"
#include "engine/image.h"
#include "meta/private.h"

typedef struct NbLabeller NbLabeller;

/* Borrows the engine. */
NbLabeller *nb_labeller_new(NbEngine *engine);
void nb_labeller_free(NbLabeller *self);

/* Takes references, for the frames that follow. The model need not be the config's. */
void nb_labeller_configure(NbLabeller *self, NbClassifyConfig *config, NbModel *model);

/* No later result owes anything to the pictures so far. */
void nb_labeller_forget(NbLabeller *self);

/* `image`, mostly NULL, has the picture's gaps, or the scene that is classified in its place.
 * `rois` are the NbRegion to classify with roi-list: rectangles whose names are interned strings.
 * `elapsed` is the stream's seconds since the last call. Fills in `stats` too. Fails only on
 * regions past the limits, for want of memory, and on a scene that cannot be read. */
GstNbResult *nb_labeller_run(NbLabeller *self, const NbPicture *picture, const NbImage *image,
                             const GArray *rois, const NbStamp *stamp, double elapsed,
                             NbEngineStats *stats, GError **error);
