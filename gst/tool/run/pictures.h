/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pictures that `run` makes of classified frames: --overlay, --maps, --crops and --snapshots.
 */
#pragma once

#include "meta/result.h"
#include "tool/run/run.h"

typedef struct NbPictures NbPictures;

/* Borrows the settings. Refuses outputs that would replace an input. */
NbPictures *nb_pictures_new(const NbRunSettings *settings, GError **error);

/* The frames that follow are of settings->inputs[input]. Completes the last input's video. */
gboolean nb_pictures_begin(NbPictures *pictures, guint input, gboolean live, GError **error);

/* Takes a buffer that has passed nbclassify. */
gboolean nb_pictures_add(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer, GError **error);

/* Writes the whole frame in which `part` came to have `label`, which may be NULL. Returns the path,
 * or NULL. */
char *nb_pictures_add_snapshot(NbPictures *pictures, GstCaps *caps, GstBuffer *buffer,
                               const GstNbResult *part, const char *label, GError **error);

/* Completes all files, and frees. `error` may be NULL. */
gboolean nb_pictures_close(NbPictures *pictures, GError **error);
