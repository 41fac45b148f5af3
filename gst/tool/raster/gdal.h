/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The optional part that reads and writes rasters with GDAL. It is a module, since loading GDAL
 * takes longer than a whole plain run. Any thread may call it. */
#pragma once

#include "tool/raster/bands.h"

/* A map of labels, with the size and the place on Earth of the raster that it is of. */
typedef struct NbGeoMap {
    const char *raster;
    int width, height;
    const char *const *classes;
    const guint32 *colours; /* [class]: 0xRRGGBB */
    guint8 no_class;
    /* Fills values[y][x] for some whole rows. */
    void (*paint)(guint8 *values, int top, int n_rows, gpointer data);
    gpointer data;
} NbGeoMap;

/* Errors do not name the file. */
typedef struct NbGdal {
    void (*start)(void);
    NbBands *(*open)(const char *path, GError **error);
    GBytes *(*encode_map)(const NbGeoMap *map, GError **error);
} NbGdal;

/* The one symbol that the module exports. */
NB_API extern const NbGdal nb_gdal;

/* Loads the module once. The error says what to install. */
const NbGdal *nb_gdal_load(GError **error);
