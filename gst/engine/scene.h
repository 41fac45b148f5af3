/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Classifies what is more than a frame: a picture with gaps, or one that is read in windows. */
#pragma once

#include "engine/regions.h"

/* Whether a sample has data for half its pixels or more, and stand-ins for the others.
 * `presence` is as in NbImage, and may be NULL. */
NB_API gboolean nb_has_data(const guint8 *presence, int width, NbRect sample);

/* Makes the samples of the layout that have too little data NB_LABEL_SKIPPED. */
NB_API void nb_skip_gaps(const NbImage *image, const NbModel *model, const NbLayout *layout,
                         guint tile_size, const NbOutput *output);

/* The window to read so that the tiles in `rect` are measured as in the whole scene. */
NB_API NbRect nb_scene_window(const NbScene *scene, const NbRecipe *recipe, guint tile_size,
                              NbRect rect);

/* Fails for a recipe that cannot be measured in windows. */
NB_API gboolean nb_scene_check(const NbScene *scene, const NbRecipe *recipe, GError **error);

/* As nb_region_cut(), for a region that is at least partly inside. `has_data` may be NULL. */
NB_API NbImage *nb_scene_cut(NbScene *scene, const NbRegion *region, gboolean *has_data,
                             GError **error);

/* Gives what nb_engine_classify() and nb_skip_gaps() would, if the scene were one picture.
 * `regions` has one for each place of the layout. `tile_size` is 0 for scope whole. */
NB_API gboolean nb_scene_classify(NbScene *scene, NbEngine *engine, NbModel *model,
                                  const NbLayout *layout, const NbRegion *regions, guint tile_size,
                                  const NbOutput *output, GError **error);
