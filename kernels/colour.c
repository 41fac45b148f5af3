/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The correction from a picture's colour range and matrix to full-range BT.601. */
#include "kernels/picture.h"

/* The weights of red and blue in luma. */
static const double weights[][2] = {
    [NB_MATRIX_BT601] = {0.299, 0.114},    [NB_MATRIX_BT709] = {0.2126, 0.0722},
    [NB_MATRIX_BT2020] = {0.2627, 0.0593}, [NB_MATRIX_SMPTE240M] = {0.212, 0.087},
    [NB_MATRIX_FCC] = {0.30, 0.11},
};

/* The BT.601 Y, Cb and Cr of the colour with no luma and this chroma. */
static void convert(NbMatrix matrix, double cb, double cr, double *out)
{
    const double *from = weights[matrix], *to = weights[NB_MATRIX_BT601];
    const double red = 2 * (1 - from[0]) * cr, blue = 2 * (1 - from[1]) * cb;
    const double green = -(from[0] * red + from[1] * blue) / (1 - from[0] - from[1]);

    out[0] = to[0] * red + (1 - to[0] - to[1]) * green + to[1] * blue;
    out[1] = (blue - out[0]) / (2 * (1 - to[1]));
    out[2] = (red - out[0]) / (2 * (1 - to[0]));
}

NbCorrection nb_picture_correction(const NbPicture *picture)
{
    const bool limited = picture->limited_range;
    const float luma = limited ? 255.0f / 219 : 1, chroma = limited ? 255.0f / 224 : 1;
    NbCorrection colour = {
        .zero = {limited ? 16 : 0, 128, 128},
        .gains = {luma, chroma, chroma},
        .matrix = {{luma, 0, 0}, {0, chroma, 0}, {0, 0, chroma}},
    };

    if (picture->matrix == NB_MATRIX_BT601 || nb_format_packing(picture->format)->kind != NB_YUV)
        return colour;
    for (int column = 1; column < 3; column++) {
        double converted[3];

        convert(picture->matrix, column == 1 ? chroma : 0, column == 2 ? chroma : 0, converted);
        for (int row = 0; row < 3; row++)
            colour.matrix[row][column] = (float)converted[row];
    }
    return colour;
}
