/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making results: for the classifier and for tests. Not installed; link with meta_build_dep. */
#pragma once

#include "meta/layout.h"

/* Copies all. `model` may be NULL; the lists end in NULL. */
NbLegend *nb_legend_new(const char *id, const char *model, const char *const *classes,
                        const char *const *devices);

typedef struct NbResultRegion {
    const char *name;
    int x, y, width, height; /* Empty for a zone that lies outside the frame. */
    guint n_corners;         /* 0 for a rectangle. */
    const double *corners;   /* [corner][x, y] */
} NbResultRegion;

/* Nothing here is borrowed past nb_result_new(). */
typedef struct NbResultShape {
    int width, height;
    guint tile_size; /* 0: the frame, or each region, is one sample. */
    gboolean by_regions;
    const NbResultRegion *regions;
    guint n_regions;
} NbResultShape;

/* A result's samples, region by region and in each row by row. */
typedef struct NbSamples {
    gsize n;
    gint16 *labels;
    float *confidences;
    guint8 *devices;
} NbSamples;

/* Fill in all of `samples` and call nb_result_sum_up(); from then on the result may be shared. */
GstNbResult *nb_result_new(NbLegend *legend, const NbResultShape *shape, const NbStamp *stamp,
                           NbSamples *samples);

/* Derives labels and coverage of the frame and its regions. untypical[sample] is 0 or 1, and 0
 * for skipped tiles; NULL means all 0. */
void nb_result_sum_up(GstNbResult *result, const guint8 *untypical);
