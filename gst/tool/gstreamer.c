/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starts GStreamer and loads the plugin from beside the executable. */
#include "tool/gstreamer.h"

#include "base/error.h"
#include "config.h"
#include "tool/paths.h"

#define PLUGIN_FILE "libgstnbclassify.so"

gboolean nb_gst_init(GError **error)
{
    return gst_init_check(NULL, NULL, error);
}

gboolean nb_gst_load_plugin(GError **error)
{
    if (!nb_gst_init(error))
        return FALSE;

    g_autofree char *path = nb_find_own_file(NB_BIN_TO_PLUGIN, "../elements", PLUGIN_FILE);
    g_autoptr(GstPlugin) plugin =
        path ? gst_plugin_load_file(path, error) : gst_plugin_load_by_name("nbclassify");
    if (plugin || path)
        return plugin != NULL;
    return nb_fail(error, NB_ERROR_FAILED,
                   "cannot find " PLUGIN_FILE "; add its folder to GST_PLUGIN_PATH");
}

GstElement *nb_gst_add(GstBin *bin, const char *factory, GError **error)
{
    GstElement *element = gst_element_factory_make(factory, NULL);

    if (!element) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED,
                    "the GStreamer element %s is missing; install the plugin that has it", factory);
        return NULL;
    }
    gst_bin_add(bin, element);
    return element;
}

void nb_gst_advise(GError **error)
{
    g_autoptr(GError) bare = NULL;

    if (!error || !(g_error_matches(*error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT) ||
                    g_error_matches(*error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
                    g_error_matches(*error, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND)))
        return;
    bare = g_steal_pointer(error);
    g_set_error(
        error, bare->domain, bare->code,
        "%s (most decoders are in gstreamer1.0-libav, x264enc in gstreamer1.0-plugins-ugly, "
        "and containers in -good and -bad)",
        bare->message);
}

GError *nb_gst_message_error(GstMessage *message)
{
    GError *error = NULL;

    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message, &error, NULL);
    else
        gst_message_parse_error(message, &error, NULL);
    nb_gst_advise(&error);
    return error;
}
