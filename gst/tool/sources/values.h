/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A mask's samples as stored: palette indices stay indices, and grey is not rescaled. */
#pragma once

#include "tool/raster/bands.h"

/* Rows are packed. */
typedef struct NbValues {
    int width, height;
    guint8 *data;
    guint n_channels; /* Grey or index; that and alpha; RGB; RGBA. */
    guint depth;      /* 8; or 16, high byte first: in a mask, only without colour. */
    guint n_colours;  /* Of the palette; 0 if the samples are not indices. */
    guint32 palette[256];
    guint orientation;
    gboolean is_animated;
    gboolean is_lossy; /* It was a JPEG, and has been made black and white. */
} NbValues;

void nb_values_clear(NbValues *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbValues, nb_values_clear)

/* What is negative or NaN becomes transparent. On failure `data` stays NULL. */
gboolean nb_values_from_bands(NbValues *values, NbBands *bands, GError **error);

/* For a JPEG, which blurs every value. Fails unless nearly all is near black or white. */
gboolean nb_values_make_two_tones(NbValues *values, GError **error);

/* Whether it is mostly wide areas of one value, as a mask is and no photograph. */
gboolean nb_values_are_painted(const NbValues *values);
