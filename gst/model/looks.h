/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the taught pictures looked as wholes, so that night or a covered lens is noticed whatever the
 * features make of it. A picture's look is its brightness, contrast, colour and sharpness, each in
 * logarithmic steps from 1; docs/formats.md defines them. */
#pragma once

#include "kernels/picture.h"

#include <glib.h>

#define NB_LOOK_STEPS 32
#define NB_LOOK_MEASURES 3

/* For each step of brightness, the least contrast, colour and sharpness of any picture that bright;
 * 0 where there was none. More of them is no surprise: a frame may hold many examples. */
typedef struct NbLooks {
    guint8 least[NB_LOOK_STEPS][NB_LOOK_MEASURES];
} NbLooks;

/* These two make `*looks` if it is NULL; free it with g_free(). `other` may be NULL. */
NB_API void nb_looks_add(NbLooks **looks, const NbPicture *picture);
NB_API void nb_looks_join(NbLooks **looks, const NbLooks *other);

/* Looks that include every picture, for features whose pictures are not known. */
NB_API NbLooks *nb_looks_new_any(void);

/* Whether the picture looks about as one of them did. It reads a thousand pixels at most. */
NB_API gboolean nb_looks_include(const NbLooks *looks, const NbPicture *picture);
