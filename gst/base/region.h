/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectangles and polygons with names, and the files that list them: examples, or zones. */
#pragma once

#include "base/error.h"
#include "kernels/picture.h"

#define NB_MAX_POLYGON_CORNERS 4096

/* The frame_width and frame_height of a region that was given in fractions or per cent. No real
 * frame is this large. */
#define NB_RELATIVE_SIDE 100000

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
    gboolean has_frame; /* Otherwise it is 0. */
    guint line;         /* In its file, for messages. */
    const char *item;   /* Static: what `line` counts in JSON, such as "shape". NULL for lines. */
    int frame_width, frame_height; /* Of the picture that it was drawn on; 0 if not known. */
} NbRegion;

typedef enum NbRegionKind {
    NB_REGIONS_ZONES,      /* Named by the column `name`; by default "zone1" and so on. */
    NB_REGIONS_EXAMPLES,   /* Named by `label`, which each must have; with `file` and `frame`. */
    NB_REGIONS_UNLABELLED, /* Examples whose label is given elsewhere: their names are "". */
    NB_REGIONS_LESSON,     /* Examples that will be saved over their file, so JSON is refused. */
} NbRegionKind;

/* An empty array of NbRegion that owns its entries' name, corners and file. */
NB_API GArray *nb_regions_new(void);

/* Gives a region with no shape yet a polygon, or with two points the rectangle between them.
 * `frame` is the size of the picture in the points' units: 1 by 1 for fractions, 100 by 100 for
 * per cent, and 0 by 0 for the pixels of whichever picture. Errors do not say where. */
NB_API gboolean nb_region_set_shape(NbRegion *region, const NbPoint *points, guint n_points,
                                    NbPoint frame, GError **error);

/* The least and the greatest x and y. */
NB_API void nb_points_span(const NbPoint *points, guint n_points, NbPoint span[2]);

/* Stretches a region that knows its frame to a picture of this size, in place. */
NB_API void nb_region_fit(NbRegion *region, int width, int height);

/* Whether that would change its proportions: then the picture may be cropped or turned instead. */
NB_API gboolean nb_region_is_distorted(const NbRegion *region, int width, int height);

/* Fits copies of zones, in a new array. */
NB_API GArray *nb_regions_fit(const GArray *zones, int width, int height);

/* "yard.csv:4" or "yard.json: shape 4". Free it with g_free(). */
NB_API char *nb_region_where(const NbRegion *region, const char *path);

/* Puts that before the error's message, and returns FALSE. */
NB_API gboolean nb_region_blame(const NbRegion *region, const char *path, GError **error);

/* Reads CSV, or COCO's or labelme's JSON, into such an array in the order of the file. Errors name
 * the file and the place. A zones file must list a zone; a file of examples may list nothing. More
 * than NB_MAX_REGIONS in a frame is refused. */
NB_API GArray *nb_regions_load(const char *path, NbRegionKind kind, GError **error);

typedef struct NbRegionContext {
    GPtrArray *notes; /* Gets new strings that tell the user what was assumed or left out. */
    /* May be NULL. With it, a column that names the pictures is found under any title. */
    gboolean (*is_picture)(const char *name, gpointer data);
    gpointer data;
} NbRegionContext;

/* The same from decoded text; `path` only names it. Without a `context`, notes are logged. */
NB_API GArray *nb_regions_parse(const char *text, const char *path, NbRegionKind kind,
                                const NbRegionContext *context, GError **error);

/* Writes examples as nb_regions_load() reads them. Replaces `path` whole, or leaves it as it was.
 */
NB_API gboolean nb_regions_save(const NbRegion *regions, guint n_regions, const char *path,
                                GError **error);
