/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares a model's labels with masks, pixel by pixel. */
#pragma once

#include "tool/sources/examples.h"

#include <json-glib/json-glib.h>

/* Intersection over union, with the labelled pixels of all pictures counted together. An unknown
 * pixel is a miss. */
typedef struct NbPixelIou {
    guint n_classes; /* The model's, then those that only the masks have. */
    char *classes[2 * NB_MAX_CLASSES];
    double iou[2 * NB_MAX_CLASSES]; /* NaN for a class that is neither in a mask nor predicted. */
    double mean;                    /* Of the others. */
} NbPixelIou;

typedef struct NbPixelIouParams {
    guint tile_size; /* 0: the model's. */
    double threshold, novelty;
    gboolean edges;
    guint n_threads; /* For decoding and for edges. */
} NbPixelIouParams;

/* Reads the examples' masked pictures again. NULL if there are none. */
NbPixelIou *nb_pixel_iou_new(const NbExamples *examples, NbEngine *engine, NbModel *model,
                             const NbPixelIouParams *params);
void nb_pixel_iou_free(NbPixelIou *iou);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbPixelIou, nb_pixel_iou_free)

/* Both do nothing for NULL. The first adds `mean_iou` and `iou` to the open object. */
void nb_pixel_iou_add_json(const NbPixelIou *iou, JsonBuilder *builder);
void nb_pixel_iou_print(const NbPixelIou *iou);
