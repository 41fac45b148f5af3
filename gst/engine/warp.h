/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps four corners on a picture to an upright rectangle, undoing the perspective. */
#pragma once

#include "base/region.h"
#include "engine/image.h"

/* From the upright rectangle's unit square to the picture:
 * x = (m[0] u + m[1] v + m[2]) / w, y = (m[3] u + m[4] v + m[5]) / w, w = m[6] u + m[7] v + 1. */
typedef struct NbWarp {
    double m[8];
    int width, height;
} NbWarp;

/* The corners may come in any order; the side nearest to being on top goes on top, and nothing is
 * mirrored. `bounds` is the part of them inside the picture, which caps the result's size. */
NbWarp nb_warp_plan(const NbPoint corners[4], NbRect bounds);

/* Fills `out`, of the warp's size, from the pixels within `bounds`, whose origin is even; past
 * those, the edge repeats. `*scratch` is made when needed, and may be kept for the same bounds. */
void nb_warp_apply(const NbWarp *warp, const NbPicture *picture, NbRect bounds, NbImage **scratch,
                   NbImage *out);
