/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders behind nb_still_read(). Their errors do not name the file. */
#pragma once

#include "base/error.h"
#include "engine/image.h"
#include "kernels/kernels.h"

#include <stdio.h>

/* Decodes from the start of `file`, as stored, and sets `orientation` if the file has one. */
typedef NbImage *NbStillReader(FILE *file, guint *orientation, GError **error);

NbStillReader nb_jpeg_read, nb_png_read, nb_pixbuf_read;

/* Converts `rows` into `image`, from its even row `y` on. */
static inline void nb_image_put_rows(NbImage *image, int y, const NbPicture *rows)
{
    nb_picture_to_nv12(rows, image->luma + y * image->stride, image->chroma + y / 2 * image->stride,
                       image->stride);
}

/* A PNG's samples, rows packed. */
typedef struct NbPng {
    int width, height;
    guint8 *data;
    guint n_channels; /* Grey or index; grey and alpha; RGB; RGBA. */
    guint depth;      /* 8; or 16, high byte first, for grey without alpha. */
    guint n_colours;  /* Of the palette; 0 if the samples are not indices. */
    guint32 palette[256];
    guint orientation;
} NbPng;

/* Keeps the values that a mask means: indices stay indices, and grey is not rescaled. */
gboolean nb_png_read_values(FILE *file, NbPng *png, GError **error);

void nb_png_clear(NbPng *png);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbPng, nb_png_clear)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
