/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's elements. Each one's file has its GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include <gst/gst.h>

/* A property that is read and written in any state, and one that is set before starting. */
#define NB_PARAM_PLAYING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define NB_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

#define NB_AUTHOR "The nbclassify project"

GST_ELEMENT_REGISTER_DECLARE(nbclassify);
GST_ELEMENT_REGISTER_DECLARE(nbexport);
GST_ELEMENT_REGISTER_DECLARE(nboverlay);
GST_ELEMENT_REGISTER_DECLARE(nbregions);
GST_ELEMENT_REGISTER_DECLARE(nbtrigger);
GST_ELEMENT_REGISTER_DECLARE(nbteach);
