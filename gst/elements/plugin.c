/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers the elements. */
#include "config.h"

#include "elements/elements.h"
#include "meta/meta.h"

#define PACKAGE "nbclassify"

static gboolean plugin_init(GstPlugin *plugin)
{
    gboolean registered = TRUE;
    registered &= GST_ELEMENT_REGISTER(nbclassify, plugin);
    registered &= GST_ELEMENT_REGISTER(nbexport, plugin);
    registered &= GST_ELEMENT_REGISTER(nbmask, plugin);
    registered &= GST_ELEMENT_REGISTER(nboverlay, plugin);
    registered &= GST_ELEMENT_REGISTER(nbregions, plugin);
    registered &= GST_ELEMENT_REGISTER(nbtrigger, plugin);
    registered &= GST_ELEMENT_REGISTER(nbteach, plugin);
    g_type_ensure(gst_nb_plugin_classifier_get_type());
    /* Metadata from another process is looked up by its name. */
    gst_nb_meta_get_info();
    return registered;
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, nbclassify,
                  "Labels every tile of a video frame", plugin_init, NB_VERSION, "LGPL", PACKAGE,
                  "Unknown package origin")
