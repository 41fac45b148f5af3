/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of still formats, and the choice of a reader from it. */
#include "tool/sources/still.h"

#include "tool/paths.h"
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <errno.h>
#include <string.h>

#define SIGNATURE(offset, bytes) offset, bytes, sizeof(bytes) - 1

typedef struct Format {
    const char *extensions; /* Each between bars. */
    gsize offset;
    const char *signature;
    gsize signature_size;
    NbStillReader *read;
} Format;

static const Format formats[] = {
    {"|jpg|jpeg|jpe|jfif|mpo|", SIGNATURE(0, "\xFF\xD8\xFF"), nb_jpeg_read},
    {"|png|", SIGNATURE(0, "\x89PNG"), nb_png_read},
    {"|tif|", SIGNATURE(0, "II*\0"), nb_pixbuf_read},
    {"|tiff|", SIGNATURE(0, "MM\0*"), nb_pixbuf_read},
    {"|bmp|", SIGNATURE(0, "BM"), nb_pixbuf_read},
    {"|webp|", SIGNATURE(8, "WEBP"), nb_pixbuf_read},
    {"|gif|", SIGNATURE(0, "GIF8"), nb_pixbuf_read},
    {"|pgm|", SIGNATURE(0, "P5\n"), nb_pixbuf_read},
    {"|ppm|pnm|pbm|", SIGNATURE(0, "P6\n"), nb_pixbuf_read},
    /* These need a loader that few systems have; without it they are named, not passed over. */
    {"|heic|heif|", SIGNATURE(4, "ftypheic"), nb_pixbuf_read},
    {"|avif|", SIGNATURE(4, "ftypavif"), nb_pixbuf_read},
    {"|jxl|", SIGNATURE(4, "JXL "), nb_pixbuf_read},
    {"|jp2|", SIGNATURE(4, "jP  "), nb_pixbuf_read},
};

gboolean nb_still_has_extension(const char *path)
{
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (nb_path_has_extension(path, formats[i].extensions))
            return TRUE;
    }
    return FALSE;
}

static const Format *find_format(const guint8 start[NB_SIGNATURE_SIZE])
{
    for (guint i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (memcmp(start + formats[i].offset, formats[i].signature, formats[i].signature_size) == 0)
            return &formats[i];
    }
    return NULL;
}

gboolean nb_still_has_signature(const guint8 start[NB_SIGNATURE_SIZE])
{
    return find_format(start) != NULL;
}

static NbImage *decode(FILE *file, GError **error)
{
    guint8 start[NB_SIGNATURE_SIZE] = {0};
    guint orientation = NB_UPRIGHT;

    if (fread(start, 1, sizeof start, file) == 0 || fseek(file, 0, SEEK_SET) != 0) {
        g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID,
                            feof(file) ? "the file is empty" : g_strerror(errno));
        return NULL;
    }
    const Format *format = find_format(start);
    g_autoptr(NbImage) stored = (format ? format->read : nb_pixbuf_read)(file, &orientation, error);

    return stored ? nb_image_orient(stored, orientation) : NULL;
}

NbImage *nb_still_read(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    NbImage *image = NULL;

    if (file)
        image = decode(file, error);
    else
        g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID, g_strerror(errno));
    if (!image)
        g_prefix_error(error, "%s: ", path);
    return image;
}
