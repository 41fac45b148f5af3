/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One picture through an H.264 encoder and back. */
#pragma once

#include "base/error.h"
#include "engine/image.h"

/* Fails, naming what to install, if GStreamer lacks the encoder or a decoder. */
gboolean nb_h264_check(GError **error);

/* Encodes a picture of even size as x264 does at this CRF, and decodes it again. The same picture
 * always gives the same result. Any thread may call it once nb_h264_check() has passed. */
NbImage *nb_h264_round_trip(const NbImage *image, guint crf, GError **error);
