/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the samples of an area that must be classified again, since pixels have changed. */
#pragma once

#include "engine/io.h"

/* How one area is compared from frame to frame. */
typedef struct NbComparison {
    const NbPicture *picture;
    const NbArea *area;
    NbRect rect; /* The area, and the cells within reach; the first may start before the picture. */
    int tile_width, tile_height; /* With scope whole, the area is one tile. */
    int reach, near; /* In pixels: all that a tile depends on, and the part that matters most. */
} NbComparison;

/* The pixels that each tile was last classified on. It lies in the caller's memory. */
typedef struct NbBaseline NbBaseline;

/* Borrows from the input. */
NB_API NbComparison nb_comparison_plan(const NbInput *input, guint area, const NbRecipe *recipe);
NB_API gsize nb_comparison_baseline_size(const NbComparison *comparison);

/* A tile has changed if its luma or chroma differs from the baseline by `threshold` on average.
 * Sets stale[sample] for each wanted tile that has changed, or has a change within `reach`; one
 * beyond `near` may count a few frames later. The stale tiles' pixels are copied into the baseline.
 * If `is_new`, the baseline must hold zeros, and every tile counts as changed. */
NB_API void nb_find_changes(const NbComparison *comparison, double threshold, NbBaseline *baseline,
                            gboolean is_new, guint8 *stale);
