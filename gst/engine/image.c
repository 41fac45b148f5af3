/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Allocates pictures that own their pixels. */
#include "engine/image.h"

#include "kernels/kernels.h"

NbImage *nb_image_new(int width, int height)
{
    const gsize stride = ((gsize)width + 3) & ~(gsize)3;
    const gsize n_rows = (gsize)height + (height + 1) / 2;
    NbImage *image = g_atomic_rc_box_alloc(sizeof *image + stride * n_rows);

    *image = (NbImage){.stride = (ptrdiff_t)stride};
    image->luma = (guint8 *)(image + 1);
    image->chroma = image->luma + stride * height;
    image->picture = (NbPicture){
        .format = NB_FORMAT_NV12,
        .width = width,
        .height = height,
        .planes = {image->luma, image->chroma},
        .strides = {image->stride, image->stride},
    };
    return image;
}

NbImage *nb_image_copy(const NbPicture *picture)
{
    NbImage *image = nb_image_new(picture->width, picture->height);

    image->picture = nb_picture_to_nv12(picture, image->luma, image->chroma, image->stride);
    return image;
}

NbImage *nb_image_ref(NbImage *image)
{
    return g_atomic_rc_box_acquire(image);
}

static void clear_image(gpointer data)
{
    NbImage *image = data;

    g_free(image->presence);
    if (image->scene)
        image->scene->free(image->scene);
}

void nb_image_unref(NbImage *image)
{
    if (image)
        g_atomic_rc_box_release_full(image, clear_image);
}
