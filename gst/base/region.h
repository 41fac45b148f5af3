/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectangles and polygons with names, and the file that lists them: examples, or zones. */
#pragma once

#include "base/error.h"
#include "kernels/picture.h"

#define NB_MAX_POLYGON_CORNERS 4096

typedef struct NbPoint {
    double x, y;
} NbPoint;

/* In pixels; it may reach outside the picture. {.rect = ...} alone is a valid region. */
typedef struct NbRegion {
    char *name;      /* A zone's name, or an example's label. */
    NbRect rect;     /* Of a polygon, its bounds. */
    guint n_corners; /* 0 for a rectangle. */
    NbPoint *corners;
    char *file; /* The picture that an example is on; NULL if not given. */
    guint64 frame;
    guint line; /* In its file, for messages. */
} NbRegion;

typedef enum NbRegionKind {
    NB_REGIONS_ZONES,      /* Named by the column `name`; by default "zone1" and so on. */
    NB_REGIONS_EXAMPLES,   /* Named by `label`, which each must have; with `file` and `frame`. */
    NB_REGIONS_UNLABELLED, /* Examples whose label is given elsewhere: their names are "". */
} NbRegionKind;

/* An empty array of NbRegion that owns its entries' name, corners and file. */
NB_API GArray *nb_regions_new(void);

/* Such an array, in the order of the file. Errors name the file and line. A zones file must list
 * a zone; a file of examples may be only a header. More than NB_MAX_REGIONS in a frame is refused.
 */
NB_API GArray *nb_regions_load(const char *path, NbRegionKind kind, GError **error);

/* The same from decoded text; `path` only names it in errors. */
NB_API GArray *nb_regions_parse(const char *text, const char *path, NbRegionKind kind,
                                GError **error);

/* Writes examples as nb_regions_load() reads them. Replaces `path` whole, or leaves it as it was.
 */
NB_API gboolean nb_regions_save(const NbRegion *regions, guint n_regions, const char *path,
                                GError **error);
