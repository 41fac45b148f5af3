/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Images as GStreamer's samples, and back. GStreamer must have been started. */
#pragma once

#include "base/region.h"
#include "engine/image.h"

#include <gst/video/video.h>

/* Takes the image, on which elements can then draw. The PTS is 0. */
GstSample *nb_image_to_sample(NbImage *image);

/* A copy of a region's pixels, or with NULL of all. Sets no error for a region that is outside. */
NbImage *nb_image_from_buffer(GstCaps *caps, GstBuffer *buffer, const NbRegion *region,
                              GError **error);

/* Writes the image into `pixels`, in the format, size and layout that `info` has. */
void nb_image_convert(NbImage *image, const GstVideoInfo *info, guint8 *pixels);
