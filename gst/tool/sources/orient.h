/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* EXIF orientation: finding it, and turning pixels by it. */
#pragma once

#include "engine/image.h"

/* EXIF numbers its eight orientations from 1; from 5 on they swap width and height. */
#define NB_UPRIGHT 1
#define NB_MIRRORED 2

/* From a block of EXIF, with or without its "Exif" prefix; NB_UPRIGHT if it has no valid one. */
guint nb_exif_orientation(const guint8 *data, gsize size);

/* A new reference to the image as a viewer shows it. */
NbImage *nb_image_orient(NbImage *image, guint orientation);

/* The same for a packed plane of bytes, as a copy; updates the size. */
guint8 *nb_plane_orient(const guint8 *plane, int *width, int *height, guint orientation);
