/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Images as GStreamer's samples, and back. GStreamer must have been started. */
#pragma once

#include "base/region.h"
#include "engine/image.h"
#include "engine/stretch.h"

#include <gst/video/video.h>

GstVideoColorimetry nb_image_colorimetry(const NbImage *image);

/* Takes the image, on which elements can then draw. The PTS is 0. */
GstSample *nb_image_to_sample(NbImage *image);

/* A copy of a region's pixels, or with NULL of all. Sets no error for a region that is outside.
 * Regions of a scene's buffer are cut from the scene. */
NbImage *nb_image_from_buffer(GstCaps *caps, GstBuffer *buffer, const NbRegion *region,
                              GError **error);

/* Takes a sample, and gives it back; or, if it is GRAY16 and there is a range, one of 8 bits in
 * which people can see what the model sees. */
GstSample *nb_sample_stretch(GstSample *sample, const NbLevels *levels, NbStretcher **stretcher);

/* Writes the image into `pixels`, in the format, size and layout that `info` has. */
void nb_image_convert(NbImage *image, const GstVideoInfo *info, guint8 *pixels);
