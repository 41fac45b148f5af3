/* The video that the elements take, and the pads that it passes through. */
#pragma once

#include <gst/video/video.h>

/* For elements that never touch pixels, which may then lie anywhere. */
#define NB_ANY_VIDEO_CAPS "video/x-raw(ANY)"

/* Every NbFormat, in system memory or a mappable DMABuf, as frames or single fields. */
GstCaps *nb_caps_new(void);

/* How frames with these caps lie in memory once mapped. Fails past the limits of size. */
gboolean nb_caps_parse(GstVideoInfo *info, const GstCaps *caps, GError **error);

/* Adds the templates "sink" and "src", and takes the caps. */
void nb_add_video_pads(GstElementClass *class, GstCaps *caps);
