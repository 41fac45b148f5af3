/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Masks: a label for every pixel. */
#pragma once

#include "kernels/picture.h"
#include "tool/sources/classes.h"

typedef struct NbMask {
    int width, height;
    guint8 *labels; /* [y][x]: an index into NbClasses.names, or NB_UNLABELLED. */
} NbMask;

/* Reads a grey, palette or colour PNG, upright. Errors name the file. */
gboolean nb_mask_read(const char *path, const NbClasses *classes, NbMask *mask, GError **error);

/* The most frequent label in `rect`, the first in a tie, if a fifth of it or more is labelled;
 * otherwise NB_UNLABELLED. */
guint8 nb_mask_label(const NbMask *mask, NbRect rect);
