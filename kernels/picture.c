/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of pixel formats, views and copies of pictures, and their colour correction. */
#include "kernels/picture.h"

typedef struct Format {
    const char *name;
    NbPacking packing;
} Format;

static const Format formats[NB_N_FORMATS] = {
    [NB_FORMAT_NV12] = {"NV12", {NB_YUV, {0, 1, 1}, {0, 0, 1}, {1, 2, 2}, 1, 1, 0}},
    [NB_FORMAT_I420] = {"I420", {NB_YUV, {0, 1, 2}, {0, 0, 0}, {1, 1, 1}, 1, 1, 0}},
    [NB_FORMAT_YV12] = {"YV12", {NB_YUV, {0, 2, 1}, {0, 0, 0}, {1, 1, 1}, 1, 1, 0}},
    [NB_FORMAT_NV21] = {"NV21", {NB_YUV, {0, 1, 1}, {0, 1, 0}, {1, 2, 2}, 1, 1, 0}},
    [NB_FORMAT_GRAY8] = {"GRAY8", {NB_GREY, {0, 0, 0}, {0, 0, 0}, {1, 1, 1}, 0, 0, 0}},
    [NB_FORMAT_RGBX] = {"RGBx", {NB_RGB, {0, 0, 0}, {0, 1, 2}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_BGRX] = {"BGRx", {NB_RGB, {0, 0, 0}, {2, 1, 0}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_XRGB] = {"xRGB", {NB_RGB, {0, 0, 0}, {1, 2, 3}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_XBGR] = {"xBGR", {NB_RGB, {0, 0, 0}, {3, 2, 1}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_RGBA] = {"RGBA", {NB_RGB, {0, 0, 0}, {0, 1, 2}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_BGRA] = {"BGRA", {NB_RGB, {0, 0, 0}, {2, 1, 0}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_ARGB] = {"ARGB", {NB_RGB, {0, 0, 0}, {1, 2, 3}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_ABGR] = {"ABGR", {NB_RGB, {0, 0, 0}, {3, 2, 1}, {4, 4, 4}, 0, 0, 0}},
    [NB_FORMAT_RGB] = {"RGB", {NB_RGB, {0, 0, 0}, {0, 1, 2}, {3, 3, 3}, 0, 0, 0}},
    [NB_FORMAT_BGR] = {"BGR", {NB_RGB, {0, 0, 0}, {2, 1, 0}, {3, 3, 3}, 0, 0, 0}},
    [NB_FORMAT_YUY2] = {"YUY2", {NB_YUV, {0, 0, 0}, {0, 1, 3}, {2, 4, 4}, 1, 0, 0}},
    [NB_FORMAT_UYVY] = {"UYVY", {NB_YUV, {0, 0, 0}, {1, 0, 2}, {2, 4, 4}, 1, 0, 0}},
    [NB_FORMAT_Y42B] = {"Y42B", {NB_YUV, {0, 1, 2}, {0, 0, 0}, {1, 1, 1}, 1, 0, 0}},
    [NB_FORMAT_Y444] = {"Y444", {NB_YUV, {0, 1, 2}, {0, 0, 0}, {1, 1, 1}, 0, 0, 0}},
    [NB_FORMAT_P010_10LE] = {"P010_10LE", {NB_YUV, {0, 1, 1}, {0, 0, 2}, {2, 4, 4}, 1, 1, 8}},
    [NB_FORMAT_I420_10LE] = {"I420_10LE", {NB_YUV, {0, 1, 2}, {0, 0, 0}, {2, 2, 2}, 1, 1, 2}},
    [NB_FORMAT_GRAY16_LE] = {"GRAY16_LE", {NB_GREY, {0, 0, 0}, {0, 0, 0}, {2, 2, 2}, 0, 0, 8}},
};

/* Every chroma row of a grey picture, at the greatest width. */
static const uint8_t neutral_row[32768 / 2] = {[0 ... 32768 / 2 - 1] = 128};

const char *nb_format_name(NbFormat format)
{
    return formats[format].name;
}

const NbPacking *nb_format_packing(NbFormat format)
{
    return &formats[format].packing;
}

bool nb_format_is_direct(NbFormat format)
{
    return formats[format].packing.y_shift == 1 && formats[format].packing.spare_bits == 0;
}

ptrdiff_t nb_picture_offset(const NbPicture *picture, int component, int x, int y)
{
    const NbPacking *packing = nb_format_packing(picture->format);

    if (component > 0) {
        x >>= packing->x_shift;
        y >>= packing->y_shift;
    }
    return y * picture->strides[packing->planes[component]] +
           (ptrdiff_t)x * packing->steps[component];
}

NbPicture nb_picture_crop(const NbPicture *picture, NbRect rect)
{
    const NbPacking *packing = nb_format_packing(picture->format);
    NbPicture view = *picture;

    view.width = rect.width;
    view.height = rect.height;
    /* Where components share a plane, the last and coarsest decides. */
    for (int c = 0; c < 3; c++) {
        const int plane = packing->planes[c];

        view.planes[plane] = picture->planes[plane] + nb_picture_offset(picture, c, rect.x, rect.y);
    }
    return view;
}

bool nb_picture_planes(const NbPicture *picture, NbPlanes *planes)
{
    const NbPacking *packing = nb_format_packing(picture->format);

    if (picture->format == NB_FORMAT_GRAY8) {
        *planes = (NbPlanes){
            .base = {picture->planes[0], neutral_row, neutral_row},
            .strides = {picture->strides[0]},
            .chroma_step = 1,
        };
        return true;
    }
    if (!nb_format_is_direct(picture->format))
        return false;
    for (int c = 0; c < 3; c++) {
        planes->base[c] = picture->planes[packing->planes[c]];
        planes->at[c] = packing->offsets[c];
        planes->strides[c] = picture->strides[packing->planes[c]];
    }
    planes->chroma_step = packing->steps[1];
    return true;
}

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
