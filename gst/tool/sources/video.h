/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video's frames, one by one and upright, through GStreamer. One thread at a time. */
#pragma once

#include "base/error.h"
#include "kernels/picture.h"

#include <gst/gst.h>

typedef struct NbVideo NbVideo;

/* Opens a path or a URI, and initialises GStreamer if need be. Errors name it, without password. */
NbVideo *nb_video_open(const char *location, GError **error);
void nb_video_free(NbVideo *video);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbVideo, nb_video_free)

/* The next frame, with its colour range and matrix, valid until the next call. NULL at the end,
 * once nb_interrupted(), and on a failure, which sets `error`. A video with no frame at all is a
 * failure, and so is a live one that falls silent. Live frames that are not taken in time are
 * dropped. */
const NbPicture *nb_video_next(NbVideo *video, GError **error);

/* The same as a sample in one of NB_VIDEO_FORMATS, which is the caller's. */
GstSample *nb_video_next_sample(NbVideo *video, GError **error);

/* Whether it is a camera or the like, which may never end. */
gboolean nb_video_is_live(const NbVideo *video);

/* The part read so far, from 0 to 1; 0 if not known. */
double nb_video_progress(const NbVideo *video);
