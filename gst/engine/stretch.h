/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings deep samples to 8 bits by a recipe's range. */
#pragma once

#include "kernels/picture.h"
#include "model/levels.h"

/* The range is cut into 256 even steps. What lies outside it, and NaN, goes to an end. */
static inline guint8 nb_stretch(double sample, double low, double high)
{
    const double level = (sample - low) * 256 / (high - low);

    return (guint8)(level > 0 ? MIN(level, 255) : 0);
}

/* What a stream keeps from frame to frame. Start from NULL, and free it with g_free(). */
typedef struct NbStretcher NbStretcher;

/* A GRAY16 picture as 8-bit grey, valid until the next call, if the levels have a range; and
 * otherwise the picture itself. */
NB_API const NbPicture *nb_stretch_picture(NbStretcher **stretcher, const NbLevels *levels,
                                           const NbPicture *picture);
