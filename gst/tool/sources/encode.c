/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes pictures with gdk-pixbuf, and label maps with libpng. */
#include "tool/sources/encode.h"

#include "base/save.h"
#include "tool/paths.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <math.h>
#include <png.h>

#define FRACTION_BITS 16

typedef struct Encoding {
    const char *extensions;
    const char *type; /* gdk-pixbuf's name. */
    const char *option, *value;
} Encoding;

/* Photographs shrink little more at higher levels of PNG compression, which take far longer. */
static const Encoding encodings[] = {
    {"|png|", "png", "compression", "2"},
    {"|jpg|jpeg|", "jpeg", "quality", "92"},
    {"|bmp|", "bmp", NULL, NULL},
    {"|tif|tiff|", "tiff", NULL, NULL},
};

static const Encoding *find_encoding(const char *path)
{
    for (guint i = 0; i < G_N_ELEMENTS(encodings); i++) {
        if (nb_path_has_extension(path, encodings[i].extensions))
            return &encodings[i];
    }
    return NULL;
}

gboolean nb_still_can_write(const char *path)
{
    return find_encoding(path) != NULL;
}

/* weights[channel] gives R, G or B from Y, Cb, Cr and 1, in fixed point. */
static void find_weights(const NbPicture *picture, int weights[3][4])
{
    static const double from_bt601[3][3] = {
        {1, 0, 1.402}, {1, -0.344136, -0.714136}, {1, 1.772, 0}};
    const NbCorrection colour = nb_picture_correction(picture);

    for (int channel = 0; channel < 3; channel++) {
        weights[channel][3] = 1 << (FRACTION_BITS - 1);
        for (int from = 0; from < 3; from++) {
            double weight = 0;

            for (int i = 0; i < 3; i++)
                weight += from_bt601[channel][i] * colour.matrix[i][from];
            weights[channel][from] = (int)lround(weight * (1 << FRACTION_BITS));
            weights[channel][3] -= weights[channel][from] * (int)colour.zero[from];
        }
    }
}

/* GstVideoConverter truncates its weights to 8 bits, which puts green off by several levels. Chroma
 * is repeated, not blended, so that a crop that is read again has its own back. */
static void convert(const NbImage *image, guint8 *restrict pixels, gsize stride)
{
    int weights[3][4];

    find_weights(&image->picture, weights);
    for (int y = 0; y < image->picture.height; y++) {
        const guint8 *luma = image->luma + y * image->stride;
        const guint8 *chroma = image->chroma + y / 2 * image->stride;
        guint8 *out = pixels + y * stride;

        for (int x = 0; x < image->picture.width; x++) {
            const int grey = weights[0][0] * luma[x], cb = chroma[x & ~1], cr = chroma[x | 1];

#pragma GCC unroll 3
            for (int channel = 0; channel < 3; channel++) {
                const int *w = weights[channel];
                const int level = (grey + w[1] * cb + w[2] * cr + w[3]) >> FRACTION_BITS;

                *out++ = (guint8)CLAMP(level, 0, 255);
            }
        }
    }
}

/* NULL for want of memory. */
static GdkPixbuf *make_pixbuf(const NbImage *image, int width, int height)
{
    const NbPicture *picture = &image->picture;
    g_autoptr(GdkPixbuf) whole =
        gdk_pixbuf_new(GDK_COLORSPACE_RGB, FALSE, 8, picture->width, picture->height);

    if (!whole)
        return NULL;
    convert(image, gdk_pixbuf_get_pixels(whole), gdk_pixbuf_get_rowstride(whole));
    return width == picture->width && height == picture->height
               ? g_steal_pointer(&whole)
               : gdk_pixbuf_scale_simple(whole, width, height, GDK_INTERP_BILINEAR);
}

GBytes *nb_still_encode(NbImage *image, int width, int height, const char *name, GError **error)
{
    const Encoding *encoding = find_encoding(name);
    char *bytes;
    gsize size;

    g_return_val_if_fail(encoding, NULL);
    g_autoptr(GdkPixbuf) pixbuf = make_pixbuf(image, width, height);

    if (!pixbuf) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "%s: too little memory to encode it", name);
        return NULL;
    }
    if (gdk_pixbuf_save_to_buffer(pixbuf, &bytes, &size, encoding->type, error, encoding->option,
                                  encoding->value, NULL))
        return g_bytes_new_take(bytes, size);
    g_prefix_error(error, "%s: ", name);
    return NULL;
}

char *nb_still_to_data_uri(NbImage *image, int step, const char *type)
{
    g_autofree char *name = g_strconcat(".", type, NULL);
    g_autoptr(GBytes) bytes = nb_still_encode(image, nb_ceil_div(image->picture.width, step),
                                              nb_ceil_div(image->picture.height, step), name, NULL);
    g_autofree char *base64 =
        bytes ? g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;

    return g_strconcat("data:image/", type, ";base64,", base64, NULL);
}

gboolean nb_still_write(NbImage *image, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes =
        nb_still_encode(image, image->picture.width, image->picture.height, path, error);

    return bytes &&
           nb_save_bytes(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

gboolean nb_map_write(const guint8 *values, int width, int height, const guint32 *colours,
                      guint n_colours, const char *path, GError **error)
{
    guint8 palette[256][3] = {{0}};
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = width,
        .height = height,
        .format = PNG_FORMAT_RGB_COLORMAP,
        .flags = PNG_IMAGE_FLAG_FAST,
        .colormap_entries = G_N_ELEMENTS(palette),
    };

    for (guint i = 0; i < MIN(n_colours, G_N_ELEMENTS(palette)); i++) {
        for (int channel = 0; channel < 3; channel++)
            palette[i][channel] = colours[i] >> (16 - 8 * channel) & 255;
    }
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    g_autofree guint8 *bytes = g_malloc(size);

    if (!png_image_write_to_memory(&png, bytes, &size, FALSE, values, width, palette))
        return nb_fail(error, NB_ERROR_FAILED, "%s: %s", path, png.message);
    return nb_save_bytes(path, bytes, size, error);
}
