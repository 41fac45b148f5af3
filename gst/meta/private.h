/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a result lies in memory, and how one is made. Not installed; link with meta_build_dep. */
#pragma once

#include "base/region.h"
#include "meta/result.h"

/* What all results of one classifier with one model share. A GLib atomic rc box. */
typedef struct NbResultInfo {
    char *id, *model;
    guint n_classes;
    GStrv classes;
    GStrv devices;
    gboolean roi_list; /* Regions come and go with the frames, where zones stay. */
    int good;          /* The class that a part with an alarm cannot have, or -1. */
    /* The same names as JSON strings, so that no frame pays for escaping them. */
    char *quoted_model;
    GStrv quoted_names; /* [1 + label]: unknown first */
} NbResultInfo;

/* x' = xx * x + xy * y + x0, y' = yx * x + yy * y + y0 */
typedef struct NbAffine {
    double xx, yx, xy, yy, x0, y0;
} NbAffine;

#define NB_AFFINE_IDENTITY ((NbAffine){.xx = 1, .yy = 1})

/* The arrays that a result may have, each with one entry a sample. build.c has their sizes. */
typedef enum NbPlane {
    NB_PLANE_LABELS,        /* gint16 */
    NB_PLANE_CONFIDENCES,   /* float */
    NB_PLANE_DEVICES,       /* guint8 */
    NB_PLANE_PROBABILITIES, /* float[class]; optional */
    NB_PLANE_ANOMALY,       /* float; optional */
    NB_N_PLANES,
} NbPlane;

/* A frame or one of its regions, in the pixels that the classifier saw. */
typedef struct NbPart {
    const char *name;
    NbRect rect;
    guint n_corners; /* 0 for a rectangle. */
    const NbPoint *corners;

    guint tile_size; /* 0: the rectangle is one sample. */
    guint columns, rows;
    /* Row by row; NULL where the result has no such plane. A frame with regions has no samples of
     * its own, and its planes hold those of all its regions in turn. */
    gpointer planes[NB_N_PLANES];

    int label;
    double confidence;
    float anomaly;   /* Where there is that plane. It is set before summing up. */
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
    NbResultInfo *info;
    NbStamp stamp;
    gboolean unfamiliar;

    NbAffine map; /* From the pixels that the classifier saw to those of the frame. */
    int frame_width, frame_height;

    NbPart *part;
    NbPart *regions; /* NULL unless this is a frame that was classified by regions. */
    guint n_regions;
};

/* What a result is made for. */
typedef struct NbResultShape {
    int width, height;
    guint tile_size; /* 0: the frame, or each region, is one sample. */
    gboolean by_regions;
    const NbRegion *regions; /* Each with the rectangle that is classified. */
    guint n_regions;
    guint optional_planes; /* A bit for each NbPlane. */
} NbResultShape;

/* Index 0 is the frame, and 1 to n_regions are its regions. */
static inline NbPart *nb_result_part(const GstNbResult *result, guint index)
{
    return index ? &result->regions[index - 1] : result->part;
}

static inline gsize nb_part_n_samples(const NbPart *part)
{
    return (gsize)part->columns * part->rows;
}

gsize nb_result_shape_n_samples(const NbResultShape *shape);
gsize nb_plane_sample_size(NbPlane plane, guint n_classes);

/* Copies all. `model` may be NULL; the lists end in NULL. */
NbResultInfo *nb_result_info_new(const char *id, const char *model, const char *const *classes,
                                 const char *const *devices);
void nb_result_info_unref(NbResultInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbResultInfo, nb_result_info_unref)

/* Borrows nothing. Fill in the planes of its `part` and call nb_result_sum_up(); from then on the
 * result may be shared. */
GstNbResult *nb_result_new(NbResultInfo *info, const NbResultShape *shape, const NbStamp *stamp);

/* Derives labels and coverage of the frame and its regions. untypical[sample] is 0 or 1, and 0
 * for skipped tiles; NULL means all 0. */
void nb_result_sum_up(GstNbResult *result, const guint8 *untypical);

/* A view that starts as a copy of `result`; its maker may change it until it is shared. */
GstNbResult *nb_result_new_view(GstNbResult *result);

/* Such a view for a later frame, which was not classified. */
GstNbResult *nb_result_new_reused(GstNbResult *result, const NbStamp *stamp);

/* A frame's result as a floating variant, without its map; and back, from one that was read from
 * bytes. That need not be trusted: it gives NULL if it is no result. */
GVariant *nb_result_to_variant(const GstNbResult *result);
GstNbResult *nb_result_from_variant(GVariant *variant);
