/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A raster's samples as its file stores them: any number of bands, of any depth. */
#pragma once

#include "base/error.h"
#include "kernels/picture.h"

/* Every `step`th pixel of a rectangle, row by row. */
typedef struct NbBandWindow {
    NbRect rect;
    int step;
    guint n_bands; /* 1 or 3 */
    const guint *bands;
    gpointer samples; /* [y][x][band]: doubles if the raster is deep, and otherwise bytes. */
    guint8 *mask;     /* [y][x]: set to 0 where the file says so. */
} NbBandWindow;

/* Bands count from 1. One thread at a time. */
typedef struct NbBands {
    int width, height;
    guint n_bands;    /* Less any alpha at the end... */
    guint n_stored;   /* ...and with it. */
    guint colours[3]; /* Those that the file calls red, green and blue; or 0. */
    char depth[24];   /* "32-bit float" */

    gboolean is_deep;
    double white;      /* For unsigned samples of up to 16 bits, one past the greatest; else 0. */
    gboolean inverted; /* The least sample is white. */
    gboolean has_palette;
    guint8 palette[256][3];
    gboolean has_nodata;
    double nodata;

    gboolean (*read)(struct NbBands *bands, const NbBandWindow *window, GError **error);
    void (*free)(struct NbBands *bands);
} NbBands;

static inline void nb_bands_free(NbBands *bands)
{
    bands->free(bands);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbBands, nb_bands_free)

/* Grey, grey and alpha, RGB or RGBA, in packed rows that it takes over. Past a `greatest` of 255,
 * samples have two bytes, the high one first. */
NbBands *nb_bands_new_packed(guint8 *data, int width, int height, guint n_channels, guint greatest);
