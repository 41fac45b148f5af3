/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starting GStreamer, and finding elements: the project's own and others. */
#pragma once

#include <gst/gst.h>

/* Starts GStreamer. Any thread may call it, any number of times. */
gboolean nb_gst_init(GError **error);

/* The same, and loads the plugin that was built or installed with this program, or else the one in
 * the registry. */
gboolean nb_gst_load_plugin(GError **error);

/* Makes an element and adds it to `bin`, which owns it. The error for a missing one says so. */
GstElement *nb_gst_add(GstBin *bin, const char *factory, GError **error);

/* If the error is that GStreamer lacks a plugin, adds where codecs are to be had. It may be NULL.
 */
void nb_gst_advise(GError **error);

/* The error or warning that a bus message carries, as one line for a user. */
GError *nb_gst_message_error(GstMessage *message);
