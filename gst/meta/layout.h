/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a result lies in memory. Not installed: only this library and build.c look inside. */
#pragma once

#include "meta/result.h"

/* What all results of one classifier with one model share. A GLib atomic rc box. */
typedef struct NbLegend {
    char *id, *model;
    guint n_classes;
    GStrv classes;
    GStrv devices;
    gboolean roi_list; /* Regions come and go with the frames, where zones stay. */
    /* The same names as JSON strings, so that no frame pays for escaping them. */
    char *quoted_model;
    GStrv quoted_names; /* [1 + label]: unknown first */
} NbLegend;

/* x' = xx * x + xy * y + x0, y' = yx * x + yy * y + y0 */
typedef struct NbMap {
    double xx, yx, xy, yy, x0, y0;
} NbMap;

#define NB_MAP_IDENTITY ((NbMap){.xx = 1, .yy = 1})

/* A frame or one of its regions, in the pixels that the classifier saw. */
typedef struct NbPart {
    const char *name;
    int x, y, width, height;
    guint n_corners;
    const double *corners; /* [corner][x, y] */

    guint tile_size; /* 0: the rectangle is one sample. */
    guint columns, rows;
    gint16 *labels;
    float *confidences;
    guint8 *devices;

    int label;
    double confidence;
    guint64 *pixels; /* [1 + label]: unknown first */
    guint64 examined_pixels, untypical_pixels;
} NbPart;

typedef struct NbStamp {
    guint64 frame;
    GstClockTime pts;
    gint64 utc;
    gboolean reused;
} NbStamp;

/* One allocation with its parts and their arrays; or a view, which borrows those of its owner and
 * has a stamp, a map or a part of its own. */
struct _GstNbResult {
    gatomicrefcount references;
    GstNbResult *owner;
    NbLegend *legend;
    NbStamp stamp;

    NbMap map; /* From the pixels that the classifier saw to those of the frame. */
    int frame_width, frame_height;

    NbPart *part;
    NbPart *regions; /* NULL unless this is a frame that was classified by regions. */
    guint n_regions;
};

NbLegend *nb_legend_ref(NbLegend *legend);
void nb_legend_unref(NbLegend *legend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbLegend, nb_legend_unref)

/* A view that starts as a copy of `result`; its maker may change it until it is shared. */
GstNbResult *nb_result_new_view(GstNbResult *result);
