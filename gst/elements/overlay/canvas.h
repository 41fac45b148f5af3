/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends colours and small pictures into a video frame, in the frame's own pixel format.
 *
 * Whatever the format, a plane is rows of 8- or 16-bit values, and painting turns each into
 * value * keep + add. Inks and sprites hold those two numbers, ready for one canvas. */
#pragma once

#include "kernels/picture.h"

#include <gst/video/video.h>

/* 0xAARRGGBB, not premultiplied. */
typedef guint32 NbArgb;

static inline NbArgb nb_argb(guint32 rgb, double opacity)
{
    return (guint32)(opacity * 255 + 0.5) << 24 | (rgb & 0xffffff);
}

/* A whole number of pixels in every format, and of 128-bit vectors. */
#define NB_INK_LENGTH 24

typedef struct NbInk {
    guint16 keep[3][NB_INK_LENGTH], add[3][NB_INK_LENGTH]; /* [plane] */
} NbInk;

/* One block of memory: free it with g_free(). */
typedef struct NbSprite {
    int width, height;
    guint16 *keep[3], *add[3];
    guint16 values[];
} NbSprite;

typedef struct NbCanvas NbCanvas;

/* For frames of any NbFormat. One thread at a time. */
NbCanvas *nb_canvas_new(const GstVideoInfo *info);
void nb_canvas_free(NbCanvas *canvas);

void nb_canvas_mix(const NbCanvas *canvas, NbArgb colour, NbInk *ink);

/* From Cairo's premultiplied ARGB, with no padding; the width and height are even. */
NbSprite *nb_canvas_make_sprite(const NbCanvas *canvas, const guint32 *pixels, int width,
                                int height);

/* Borrows a frame that is mapped for writing. The calls below paint on it, inside `view` only. */
void nb_canvas_begin(NbCanvas *canvas, GstVideoFrame *frame, NbRect view);

/* Paints rectangles side by side: inks[i], which may be NULL, from edges[i] to edges[i + 1]. Edges
 * never descend. */
void nb_canvas_band(NbCanvas *canvas, int top, int bottom, const int *edges,
                    const NbInk *const *inks, guint n_inks);

void nb_canvas_fill(NbCanvas *canvas, NbRect rect, NbArgb colour);

/* Just inside the rectangle. */
void nb_canvas_outline(NbCanvas *canvas, NbRect rect, int thickness, NbArgb colour);

/* Lays the colour on one pixel, with `cover` from 0 to 256. */
void nb_canvas_dot(NbCanvas *canvas, int x, int y, const NbInk *ink, guint cover);

/* The position rounds down to even. */
void nb_canvas_stamp(NbCanvas *canvas, const NbSprite *sprite, int x, int y);
