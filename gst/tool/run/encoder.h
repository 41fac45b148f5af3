/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing a video file, in the format that its extension names. */
#pragma once

#include <gst/gst.h>

typedef struct NbEncoder NbEncoder;

/* Whether the name ends in mp4, m4v, mov, mkv, webm, avi or ts. */
gboolean nb_encoder_can_write(const char *path);

/* Frames are scaled to the size that `caps` has. What was written plays after a kill or a full
 * disk, and what is `live` is written as it comes. Errors name the file, here and below. */
NbEncoder *nb_encoder_new(const char *path, GstCaps *caps, gboolean live, GError **error);

/* Takes the buffer. */
gboolean nb_encoder_push(NbEncoder *encoder, GstCaps *caps, GstBuffer *buffer, GError **error);

/* Completes the file, and frees. `error` may be NULL. */
gboolean nb_encoder_close(NbEncoder *encoder, GError **error);
