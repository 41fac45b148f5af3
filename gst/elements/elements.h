/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's elements, and the video that they take, for which see caps.c. */
#pragma once

#include "elements/properties.h"

#include <gst/video/video.h>

#define NB_AUTHOR "The nbclassify project"

/* The parameter that nbregions gives each of its regions of interest. */
#define NB_PATCH_PARAM "nbregions"

GST_ELEMENT_REGISTER_DECLARE(nbclassify);
GST_ELEMENT_REGISTER_DECLARE(nbexport);
GST_ELEMENT_REGISTER_DECLARE(nbmask);
GST_ELEMENT_REGISTER_DECLARE(nboverlay);
GST_ELEMENT_REGISTER_DECLARE(nbregions);
GST_ELEMENT_REGISTER_DECLARE(nbtrigger);
GST_ELEMENT_REGISTER_DECLARE(nbteach);

/* The subclass that gst_nb_classifier_new() makes. */
GType gst_nb_plugin_classifier_get_type(void);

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
