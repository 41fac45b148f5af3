/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The masks of a coverage watch's examples, laid out for `train`: beside the folder images are
 * masks and classes.json. Classes only ever join the end of that list, so old masks stay true. */
#pragma once

#include "tool/sources/mask.h"

#define NB_PAINTED_LABEL "images"

/* Gives the mask of the picture at `path`, and returns the classes that its labels stand for. */
NbClasses *nb_painting_read(const char *path, NbMask *mask, GError **error);

/* The mask's labels index `names`. It is on the disk itself when this returns. */
gboolean nb_painting_write(const char *path, const NbMask *mask, char *const *names,
                           GError **error);

/* Whether the file is a painted picture or a mask. */
gboolean nb_painting_holds(const char *path);

void nb_painting_delete(const char *path);
