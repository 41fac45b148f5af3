/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays regions out on pictures of one size, as the areas that the engine takes. */
#pragma once

#include "base/region.h"
#include "engine/engine.h"
#include "engine/image.h"

/* Where a region came to lie, and which samples are its own. */
typedef struct NbPlace {
    guint region;         /* Its index among those given. */
    NbRect rect;          /* Its bounds in the picture, after nb_area_clip(). */
    guint columns, rows;  /* Of tiles; 1 and 1 for scope whole. */
    gsize first_sample;   /* It has columns * rows of them. */
    const guint8 *wanted; /* [tile], for a polygon; NULL: all. */
} NbPlace;

/* Read-only. Keep it for as long as regions, size and recipe stay the same. One thread at a time.
 */
typedef struct NbLayout {
    NbPlace *places; /* In the regions' order, less those wholly outside. Place i is area i. */
    guint n_places;
    gsize n_samples; /* Skipped tiles included. */
} NbLayout;

/* Fails, naming the region and its line, on a polygon of other than four corners with scope whole.
 * `path` names the regions' file. */
NB_API gboolean nb_regions_check(const NbRegion *regions, guint n_regions, const NbRecipe *recipe,
                                 const char *path, GError **error);

/* Regions may overlap, so neither the frame's size nor their number bounds the memory that they
 * need. This fails where, clipped to a picture of this size, they have too many pixels in all. */
NB_API gboolean nb_regions_check_area(const NbRegion *regions, guint n_regions, int width,
                                      int height, GError **error);

/* Borrows nothing. A `tile_size` of 0 is the recipe's. A polygon holds the tiles whose centres it
 * contains, or else the one nearest its middle. With scope whole it is warped upright, in whichever
 * order its four corners come; one that nb_regions_check() refuses stands for its bounds. */
NB_API NbLayout *nb_layout_new(const NbRegion *regions, guint n_regions, int width, int height,
                               const NbRecipe *recipe, guint tile_size);
NB_API void nb_layout_free(NbLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbLayout, nb_layout_free)

/* The engine's input for a picture of the layout's size: picture 0 is that one, and the others are
 * its warped polygons. Valid until the next call, and while the picture's pixels are. */
NB_API const NbInput *nb_layout_input(NbLayout *layout, const NbPicture *picture);

/* The pixels of a place as scope whole sees them, but with a polygon of four corners always warped
 * upright; NULL if the region is wholly outside. */
NB_API NbImage *nb_region_cut(const NbRegion *region, const NbPicture *picture);
