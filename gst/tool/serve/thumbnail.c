/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Averages a picture's cells, each from a fixed number of points. */
#include "tool/serve/thumbnail.h"

#include <math.h>

#define POINTS 8 /* Along a cell's side. */
#define BLACK 32 /* Differences in pictures well under this brightness are mostly noise. */
#define SIDE (NB_THUMBNAIL_SIDE * POINTS)

NbThumbnail nb_thumbnail_of(const NbImage *image)
{
    const NbPicture *picture = &image->picture;
    int sums[sizeof(NbThumbnail)] = {0};
    NbThumbnail thumbnail;

    for (int row = 0; row < SIDE; row++) {
        const int y = (2 * row + 1) * picture->height / (2 * SIDE);

        for (int column = 0; column < SIDE; column++) {
            const int x = (2 * column + 1) * picture->width / (2 * SIDE);
            const guint8 *chroma = image->chroma + y / 2 * image->stride + (x & ~1);
            int *sum = sums + 3 * (row / POINTS * NB_THUMBNAIL_SIDE + column / POINTS);

            sum[0] += image->luma[y * image->stride + x];
            sum[1] += chroma[0];
            sum[2] += chroma[1];
        }
    }
    /* A frame must look like the JPEG that was made of it, which has the full range. */
    for (gsize i = 0; i < sizeof thumbnail; i++) {
        int mean = sums[i] / (POINTS * POINTS);

        if (picture->limited_range)
            mean = i % 3 ? (mean - 128) * 255 / 224 + 128 : (mean - 16) * 255 / 219;
        thumbnail.means[i] = CLAMP(mean, 0, 255);
    }
    return thumbnail;
}

double nb_thumbnail_distance(const NbThumbnail *a, const NbThumbnail *b)
{
    int squares = 0, luma = 0;

    for (gsize i = 0; i < sizeof *a; i++)
        squares += (a->means[i] - b->means[i]) * (a->means[i] - b->means[i]);
    for (gsize i = 0; i < sizeof *a; i += 3)
        luma += a->means[i] + b->means[i];
    const double brightness = luma / (2.0 * NB_THUMBNAIL_SIDE * NB_THUMBNAIL_SIDE);

    return sqrt((double)squares / sizeof *a) * (128 + BLACK) / (MIN(brightness, 128) + BLACK);
}
