/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a video shares with its pipeline and its decoder. */
#pragma once

#include "base/error.h"

#include <gst/gst.h>

/* Which frames are wanted. The others are dropped as early as they can be. All zero is all. */
typedef struct NbRate {
    double fps; /* At most so many a second of the input's time. */
    gboolean keyframes;
} NbRate;

typedef struct NbDecodingStats {
    const char *decoder; /* The last one's factory, which is never freed; or NULL. */
    guint64 decoded, damaged;
    GstClockTime time; /* From a packet's entering the decoder until a frame left it. */
} NbDecodingStats;

typedef enum NbVideoKind {
    NB_VIDEO_RECORDING,
    NB_VIDEO_LIVE,     /* Has no end. Frames that are not taken in time are dropped. */
    NB_VIDEO_SNAPSHOT, /* A URL that has answered with one picture. */
} NbVideoKind;
