/* The video that nbclassify takes: every NbFormat, in system memory or a mappable DMABuf, as frames
 * or single fields. */
#pragma once

#include <gst/video/video.h>

GstCaps *nb_caps_new(void);

/* How frames with these caps lie in memory once mapped. Fails past the limits of size. */
gboolean nb_caps_parse(GstVideoInfo *info, const GstCaps *caps, GError **error);
