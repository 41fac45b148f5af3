/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture that owns its pixels, as 8-bit NV12. */
#pragma once

#include "kernels/picture.h"

#include <glib.h>

/* Gaps are filled in squares of this side, each from its own pixels. */
#define NB_FILL_SIDE 32

/* Whether a pixel of an aerial picture or the like has data. */
enum {
    NB_ABSENT,
    NB_FILLED, /* It has none, but a copy of one nearby stands in for it. */
    NB_PRESENT,
};

/* A picture that is past the limits of a frame, and is read in windows. One thread at a time. */
typedef struct NbScene {
    int width, height;
    gboolean failed; /* Classifying it did. */
    struct NbImage *(*read)(struct NbScene *scene, NbRect window, GError **error);
    void (*free)(struct NbScene *scene);
} NbScene;

/* Reference counted. Its maker writes the pixels and colour fields; once shared it never changes.
 */
typedef struct NbImage {
    NbPicture picture;     /* The view to read it by. */
    guint8 *luma, *chroma; /* The same planes, to write. */
    ptrdiff_t stride;      /* Of both: the width rounded up to a multiple of 4, as in GStreamer. */

    /* Mostly NULL. The image owns both, and no copy gets them. */
    guint8 *presence; /* [y][x], if there are gaps. */
    NbScene *scene;   /* The pixels are only a small view of this. */
} NbImage;

/* Full-range BT.601 with undefined pixels. The size has passed nb_check_frame_size(). */
NB_API NbImage *nb_image_new(int width, int height);

/* A copy of a picture in any format, which gives the same features. */
NB_API NbImage *nb_image_copy(const NbPicture *picture);

NB_API NbImage *nb_image_ref(NbImage *image);
NB_API void nb_image_unref(NbImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbImage, nb_image_unref)
