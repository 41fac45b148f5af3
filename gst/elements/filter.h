/* What the elements that pass video on, and read or feed a classifier, have in common. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* For those that never touch pixels, which may then lie anywhere. */
#define NB_ANY_VIDEO_CAPS "video/x-raw(ANY)"

/* Adds the templates "sink" and "src", and takes the caps. */
void nb_add_video_pads(GstElementClass *class, GstCaps *caps);

/* The property that chooses among the results on a buffer. */
GParamSpec *nb_result_id_spec(void);
