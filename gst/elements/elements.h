/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's elements. Each one's file has its GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include "elements/properties.h"

#define NB_AUTHOR "The nbclassify project"

/* The parameter that nbregions gives each of its regions of interest. */
#define NB_PATCH_PARAM "nbregions"

GST_ELEMENT_REGISTER_DECLARE(nbclassify);
GST_ELEMENT_REGISTER_DECLARE(nbexport);
GST_ELEMENT_REGISTER_DECLARE(nboverlay);
GST_ELEMENT_REGISTER_DECLARE(nbregions);
GST_ELEMENT_REGISTER_DECLARE(nbtrigger);
GST_ELEMENT_REGISTER_DECLARE(nbteach);
