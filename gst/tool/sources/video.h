/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video's frames, one by one and upright, over one connection. One thread at a time. */
#pragma once

#include "kernels/picture.h"
#include "tool/sources/video-types.h"

typedef struct NbVideo NbVideo;

/* Any may be zero. */
typedef struct NbVideoParams {
    NbRate rate;
    NbDecodingStats *stats; /* Is added to when a video is freed. */
    guint n_timeouts;       /* Of earlier connections; each doubles the wait for first frames. */

    /* Asked twenty times a second during a wait, as nb_interrupted() is. TRUE ends the wait. */
    gboolean (*is_stopped)(gpointer data);
    gpointer data;
} NbVideoParams;

/* Whether the process was interrupted, or `is_stopped` says so. */
gboolean nb_video_is_stopped(const NbVideoParams *params);

/* Opens a path or a URI, and initialises GStreamer if need be. Errors name the video, without its
 * credentials. */
NbVideo *nb_video_open(const char *location, GError **error);
NbVideo *nb_video_open_full(const char *location, const NbVideoParams *params, GError **error);
void nb_video_free(NbVideo *video);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbVideo, nb_video_free)

/* The next frame that is wanted and not damaged, in one of NB_VIDEO_FORMATS; it is the caller's.
 * NULL at the end, once stopped, and on a failure, which sets `error`. These are failures too: no
 * frame at all, a recording that breaks off, and silence, which is G_IO_ERROR_TIMED_OUT. */
GstSample *nb_video_next_sample(NbVideo *video, GError **error);

/* The same as a picture, with its colour range and matrix, valid until the next call. */
const NbPicture *nb_video_next(NbVideo *video, GError **error);

/* In place of the two above, once: the frame at this part of a recording, from 0 to 1. */
GstSample *nb_video_sample_at(NbVideo *video, double part, GError **error);

/* The last frame's place in the video, from 0. Frames that were passed over count. */
guint64 nb_video_frame_number(const NbVideo *video);

/* Known from the first frame on. */
NbVideoKind nb_video_kind(const NbVideo *video);

/* The part read so far, from 0 to 1; 0 if not known. */
double nb_video_progress(const NbVideo *video);
