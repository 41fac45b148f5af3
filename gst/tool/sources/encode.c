/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes pictures with gdk-pixbuf, and label maps with libpng. */
#include "tool/sources/encode.h"

#include "base/save.h"
#include "engine/image.h"
#include "tool/paths.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <gst/video/video.h>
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

static const GstVideoColorMatrix matrices[] = {
    [NB_MATRIX_BT601] = GST_VIDEO_COLOR_MATRIX_BT601,
    [NB_MATRIX_BT709] = GST_VIDEO_COLOR_MATRIX_BT709,
    [NB_MATRIX_BT2020] = GST_VIDEO_COLOR_MATRIX_BT2020,
    [NB_MATRIX_SMPTE240M] = GST_VIDEO_COLOR_MATRIX_SMPTE240M,
    [NB_MATRIX_FCC] = GST_VIDEO_COLOR_MATRIX_FCC,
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

static guint8 to_byte(float value)
{
    return (guint8)(CLAMP(value, 0.0F, 255.0F) + 0.5F);
}

static void nv12_to_rgb(const NbPicture *picture, guint8 *rgb, ptrdiff_t stride)
{
    double kr, kb;

    gst_video_color_matrix_get_Kr_Kb(matrices[picture->matrix], &kr, &kb);
    const float black = picture->limited_range ? 16 : 0;
    const float gain = picture->limited_range ? 255.0F / 219 : 1;
    const double chroma_gain = picture->limited_range ? 2 * 255.0 / 224 : 2;
    const float red = (float)(chroma_gain * (1 - kr)), blue = (float)(chroma_gain * (1 - kb));
    const float green_red = (float)(red * kr / (1 - kr - kb));
    const float green_blue = (float)(blue * kb / (1 - kr - kb));

    for (int y = 0; y < picture->height; y++) {
        const guint8 *luma = picture->planes[0] + y * picture->strides[0];
        const guint8 *chroma = picture->planes[1] + y / 2 * picture->strides[1];
        guint8 *out = rgb + y * stride;

        for (int x = 0; x < picture->width; x++) {
            const float level = ((float)luma[x] - black) * gain;
            const float cb = (float)chroma[x & ~1] - 128, cr = (float)chroma[x | 1] - 128;

            *out++ = to_byte(level + red * cr);
            *out++ = to_byte(level - green_red * cr - green_blue * cb);
            *out++ = to_byte(level + blue * cb);
        }
    }
}

/* Copies RGB of any order without passing through 4:2:0. FALSE for other formats. */
static gboolean copy_rgb(const NbPicture *picture, guint8 *rgb, ptrdiff_t stride)
{
    const GstVideoFormatInfo *info =
        gst_video_format_get_info(gst_video_format_from_string(nb_format_name(picture->format)));

    if (!GST_VIDEO_FORMAT_INFO_IS_RGB(info))
        return FALSE;
    for (int y = 0; y < picture->height; y++) {
        const guint8 *in = picture->planes[0] + y * picture->strides[0];
        guint8 *out = rgb + y * stride;

        for (int x = 0; x < picture->width; x++, in += info->pixel_stride[0]) {
            for (int i = 0; i < 3; i++)
                *out++ = in[info->poffset[i]];
        }
    }
    return TRUE;
}

static GBytes *encode(const NbPicture *picture, const char *name, GError **error)
{
    const Encoding *encoding = find_encoding(name);
    char *bytes;
    gsize size;

    if (!encoding) {
        g_set_error(error, NB_ERROR, NB_ERROR_USAGE,
                    "%s: an image's name must end in .png, .jpg, .bmp or .tif", name);
        return NULL;
    }
    g_autoptr(GdkPixbuf) pixbuf =
        gdk_pixbuf_new(GDK_COLORSPACE_RGB, FALSE, 8, picture->width, picture->height);

    if (!pixbuf) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "%s: too little memory to encode it", name);
        return NULL;
    }
    if (!copy_rgb(picture, gdk_pixbuf_get_pixels(pixbuf), gdk_pixbuf_get_rowstride(pixbuf))) {
        g_autoptr(NbImage) copy = picture->format == NB_FORMAT_NV12 ? NULL : nb_image_copy(picture);

        nv12_to_rgb(copy ? &copy->picture : picture, gdk_pixbuf_get_pixels(pixbuf),
                    gdk_pixbuf_get_rowstride(pixbuf));
    }
    if (gdk_pixbuf_save_to_buffer(pixbuf, &bytes, &size, encoding->type, error, encoding->option,
                                  encoding->value, NULL))
        return g_bytes_new_take(bytes, size);
    g_prefix_error(error, "%s: ", name);
    return NULL;
}

GBytes *nb_still_encode(const NbPicture *picture, const char *extension, GError **error)
{
    g_autofree char *name = g_strconcat("image.", extension, NULL);

    return encode(picture, name, error);
}

gboolean nb_still_write(const NbPicture *picture, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = encode(picture, path, error);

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
