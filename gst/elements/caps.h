/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The video that the elements take, and the pads that it passes through. */
#pragma once

#include <gst/video/video.h>

/* For elements that never touch pixels, which may then lie anywhere. */
#define NB_ANY_VIDEO_CAPS "video/x-raw(ANY)"

/* Every NbFormat, as frames or single fields. For reading they may lie in a mappable DMABuf; but a
 * shared one that is mapped for writing becomes system memory, which its caps would belie. */
GstCaps *nb_caps_new_readable(void);
GstCaps *nb_caps_new_writable(void);

gboolean nb_caps_are_dmabuf(const GstCaps *caps);

/* How frames with these caps lie in memory once mapped. Fails past the limits of size, and says why
 * on the bus of `element`, unless that is NULL. */
gboolean nb_caps_parse(GstVideoInfo *info, const GstCaps *caps, GstElement *element);

/* Adds the templates "sink" and "src", and takes the caps. */
void nb_add_video_pads(GstElementClass *class, GstCaps *caps);
