/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures as the kernels read them: borrowed planes in one of the known pixel formats. */
#pragma once

#include "kernels/api.h"
#include "kernels/formulas/geometry.h"
#include "kernels/formulas/unpack.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Planes come in GStreamer's order for the format of the same name. */
typedef enum NbFormat {
    NB_FORMAT_NV12,
    NB_FORMAT_I420,
    NB_FORMAT_YV12,
    NB_FORMAT_NV21,
    NB_FORMAT_GRAY8,
    NB_FORMAT_RGBX,
    NB_FORMAT_BGRX,
    NB_FORMAT_XRGB,
    NB_FORMAT_XBGR,
    NB_FORMAT_RGBA,
    NB_FORMAT_BGRA,
    NB_FORMAT_ARGB,
    NB_FORMAT_ABGR,
    NB_FORMAT_RGB,
    NB_FORMAT_BGR,
    NB_FORMAT_YUY2,
    NB_FORMAT_UYVY,
    NB_FORMAT_Y42B,
    NB_FORMAT_Y444,
    NB_FORMAT_P010_10LE,
    NB_FORMAT_I420_10LE,
    NB_FORMAT_GRAY16_LE,
    NB_N_FORMATS,
} NbFormat;

typedef enum NbMatrix {
    NB_MATRIX_BT601,
    NB_MATRIX_BT709,
    NB_MATRIX_BT2020,
    NB_MATRIX_SMPTE240M,
    NB_MATRIX_FCC,
} NbMatrix;

/* Zero colour fields mean full-range BT.601, as in JPEG. RGB and grey ignore the matrix. */
typedef struct NbPicture {
    NbFormat format;
    int width, height;
    const uint8_t *planes[3];
    ptrdiff_t strides[3]; /* Bytes; never negative. */
    bool limited_range;
    NbMatrix matrix;
} NbPicture;

/* GStreamer's name for the format. */
NB_API const char *nb_format_name(NbFormat format);

/* A view of a rectangle that lies inside the picture; nothing is copied. At an odd origin,
 * subsampled chroma starts half a sample early, and YUY2 and UYVY start one pixel early. */
NB_API NbPicture nb_picture_crop(const NbPicture *picture, NbRect rect);

/* The part that two rectangles share. If there is none, its width or height is 0. */
static inline NbRect nb_rect_intersect(NbRect a, NbRect b)
{
    const int x = nb_max(a.x, b.x), y = nb_max(a.y, b.y);
    const NbRect rect = {x, y, nb_max(nb_min(a.x + a.width, b.x + b.width) - x, 0),
                         nb_max(nb_min(a.y + a.height, b.y + b.height) - y, 0)};

    return rect;
}

/* From the start of the component's plane to the group of bytes that holds pixel (x, y). */
ptrdiff_t nb_picture_offset(const NbPicture *picture, int component, int x, int y);

NB_API const NbPacking *nb_format_packing(NbFormat format);

/* Whether the format is 8-bit 4:2:0, which is measured where it lies. */
NB_API bool nb_format_is_direct(NbFormat format);

/* The planes of a picture that is direct, or 8-bit grey; false for any other. */
NB_API bool nb_picture_planes(const NbPicture *picture, NbPlanes *planes);

NB_API NbCorrection nb_picture_correction(const NbPicture *picture);
