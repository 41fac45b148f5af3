/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes pictures with gdk-pixbuf, and label maps with libpng. */
#include "tool/sources/encode.h"

#include "base/save.h"
#include "tool/gstreamer.h"
#include "tool/image-sample.h"
#include "tool/paths.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <png.h>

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

GBytes *nb_still_encode(NbImage *image, int width, int height, const char *name, GError **error)
{
    const Encoding *encoding = find_encoding(name);
    GstVideoInfo info;
    char *bytes;
    gsize size;

    g_return_val_if_fail(encoding, NULL);
    if (!nb_gst_init(error))
        return NULL;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGB, width, height);
    g_autofree guint8 *pixels = g_try_malloc(info.size);

    if (!pixels) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "%s: too little memory to encode it", name);
        return NULL;
    }
    nb_image_convert(image, &info, pixels);
    g_autoptr(GdkPixbuf) pixbuf = gdk_pixbuf_new_from_data(
        pixels, GDK_COLORSPACE_RGB, FALSE, 8, width, height, info.stride[0], NULL, NULL);

    if (gdk_pixbuf_save_to_buffer(pixbuf, &bytes, &size, encoding->type, error, encoding->option,
                                  encoding->value, NULL))
        return g_bytes_new_take(bytes, size);
    g_prefix_error(error, "%s: ", name);
    return NULL;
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
