/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds patches: tiles of one label that are joined by their sides. */
#pragma once

#include "kernels/picture.h"
#include "meta/result.h"

/* The parameter that nbregions gives each of its regions of interest. */
#define NB_PATCH_PARAM "nbregions"

typedef struct NbPatch {
    NbRect rect; /* Its bounds in the visible frame; never empty. */
    int label;
    guint n_tiles;
    double confidence; /* The mean over its tiles. */
} NbPatch;

/* An array of NbPatch, region by region and in each by their first tile. Only labels for which
 * chosen[1 + label] is set count. Patches never join across regions. If `n_found` is more than
 * NB_MAX_REGIONS, the array has so many of the largest, by size. */
GArray *nb_find_patches(GstNbResult *result, const gboolean *chosen, guint min_tiles,
                        guint *n_found);
