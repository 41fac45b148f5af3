/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes images of a raster's bands. */
#pragma once

#include "engine/image.h"
#include "kernels/kernels.h"
#include "tool/raster/bands.h"
#include "tool/raster/survey.h"

#define NB_MAX_SCENE_SIDE 262144

/* What becomes of a raster that is past the limits of a frame. */
typedef enum NbLarge {
    NB_LARGE_REFUSED,
    NB_LARGE_SCENE,   /* An image with a scene, and black pixels. */
    NB_LARGE_PREVIEW, /* The same, with a reduced picture of the scene. */
} NbLarge;

/* All zeros reads a picture as a viewer would. */
typedef struct NbRasterOptions {
    NbLevels levels;
    NbLarge large;
} NbRasterOptions;

/* Takes the bands over. `notes` gets a line for each choice that the user should know of. */
NbImage *nb_raster_read(NbBands *bands, const NbRasterOptions *options, GString *notes,
                        GError **error);

/* Adds samples of the bands that would be read, from all over a deep raster. */
gboolean nb_raster_survey(NbBands *bands, const NbLevels *levels, NbSurvey *survey, GError **error);

/* Converts `rows` into `image`, from its even row `y` on. */
static inline void nb_image_put_rows(NbImage *image, int y, const NbPicture *rows)
{
    nb_picture_to_nv12(rows, image->luma + y * image->stride, image->chroma + y / 2 * image->stride,
                       image->stride);
}
