/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cameras that answer HTTP with one picture after another, as multipart/x-mixed-replace. */
#pragma once

#include <gst/gst.h>

/* Call it with the first buffer that leaves an HTTP source's pad. Gives whether the server has
 * answered so, and if need be replaces the buffer by one that multipartdemux can begin with. */
gboolean nb_multipart_begin(GstPad *pad, GstBuffer **first);

/* Call it as a multipartdemux is added, before decodebin looks at its pads. */
void nb_multipart_set_up(GstElement *demuxer);
