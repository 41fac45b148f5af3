/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is classified in a frame: all of it, its zones, or the regions of interest on its buffer. */
#pragma once

#include "elements/classify/settings.h"
#include "engine/regions.h"
#include "meta/build.h"

/* All zero works. Kept from frame to frame, and laid out again only when something has changed. */
typedef struct NbAreas {
    NbResultShape shape;
    NbLayout *layout;
    GArray *placed;  /* The NbResultRegion of `shape`. */
    GArray *regions; /* The NbRegion that are laid out, unless those are zones. */
    GArray *marked;  /* The NbRegion on the latest buffer. */
    gboolean has_type_named_all;
} NbAreas;

/* Frees all. Needed whenever the settings or the model change. */
void nb_areas_clear(NbAreas *areas);

/* Brings `shape` and `layout` up to date. Fails on regions past the limits, and if the memory that
 * is left could not hold their samples. */
gboolean nb_areas_update(NbAreas *areas, const NbSettings *settings, const NbRecipe *recipe,
                         GstBuffer *buffer, const NbPicture *picture, GError **error);
