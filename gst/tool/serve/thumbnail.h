/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture in a few hundred bytes, by which near duplicates are told. */
#pragma once

#include "engine/image.h"

#define NB_THUMBNAIL_SIDE 10

typedef struct NbThumbnail {
    guint8 means[NB_THUMBNAIL_SIDE * NB_THUMBNAIL_SIDE * 3]; /* [row][column][Y, Cb, Cr] */
} NbThumbnail;

NbThumbnail nb_thumbnail_of(const NbImage *image);

/* The root mean square of the differences, in grey levels, with dark pictures brightened. */
double nb_thumbnail_distance(const NbThumbnail *a, const NbThumbnail *b);
