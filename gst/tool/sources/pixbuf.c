/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes plain TIFF, BMP, WebP and whatever else gdk-pixbuf has a loader for. */
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#define RIFF_HEADER_SIZE 12
#define MAX_EXIF_BYTES 65536

/* The TIFF loader keeps its errors in a global. */
static GMutex lock;

/* A size of zero tells the loader to stop. */
static void check_size(GdkPixbufLoader *loader, int width, int height, GError **refusal)
{
    if (*refusal || !nb_check_frame_size(width, height, refusal))
        gdk_pixbuf_loader_set_size(loader, 0, 0);
}

static gboolean write_file(GdkPixbufLoader *loader, FILE *file, GError *const *refusal,
                           GError **error)
{
    guint8 chunk[65536];
    gsize n;

    while (!*refusal && (n = fread(chunk, 1, sizeof chunk, file)) > 0) {
        /* A failed write closes the loader. */
        if (!gdk_pixbuf_loader_write(loader, chunk, n, error))
            return FALSE;
    }
    return gdk_pixbuf_loader_close(loader, error);
}

static GdkPixbuf *load(NbReading *reading, GError **error)
{
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new();
    g_autoptr(GError) failure = NULL;
    GError *refusal = NULL;

    g_signal_connect(loader, "size-prepared", G_CALLBACK(check_size), (gpointer)&refusal);
    GdkPixbuf *pixbuf = write_file(loader, reading->file, &refusal, &failure)
                            ? gdk_pixbuf_loader_get_pixbuf(loader)
                            : NULL;

    if (refusal)
        g_propagate_error(error, refusal);
    else if (!pixbuf && reading->format &&
             g_error_matches(failure, GDK_PIXBUF_ERROR, GDK_PIXBUF_ERROR_UNKNOWN_TYPE))
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID,
                    "its format is %s, which gdk-pixbuf has no loader for here; install one, or "
                    "convert the file to JPEG, PNG or TIFF",
                    reading->format);
    else if (!pixbuf)
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "not a readable image: %s",
                    failure ? failure->message : "it has no pixels");
    else if (!gdk_pixbuf_animation_is_static_image(gdk_pixbuf_loader_get_animation(loader)))
        reading->unread = "frame";
    return pixbuf && !refusal ? g_object_ref(pixbuf) : NULL;
}

/* The BMP and WebP loaders make up what is missing, but these files state their size. */
static gboolean is_cut_short(FILE *file)
{
    const off_t size = ftello(file);
    guint8 header[RIFF_HEADER_SIZE];
    guint32 stated;

    if (fseek(file, 0, SEEK_SET) != 0 || fread(header, sizeof header, 1, file) != 1)
        return FALSE;
    const gboolean bmp = memcmp(header, "BM", 2) == 0;

    memcpy(&stated, header + (bmp ? 2 : 4), sizeof stated);
    return (bmp || memcmp(header, "RIFF", 4) == 0) &&
           size < (off_t)GUINT32_FROM_LE(stated) + (bmp ? 0 : 8);
}

/* The WebP loader does not report an orientation. */
static guint webp_orientation(FILE *file)
{
    guint8 header[RIFF_HEADER_SIZE];
    struct {
        char name[4];
        guint32 size;
    } chunk;

    if (fseek(file, 0, SEEK_SET) != 0 || fread(header, sizeof header, 1, file) != 1 ||
        memcmp(header + 8, "WEBP", 4) != 0)
        return NB_UPRIGHT;
    while (fread(&chunk, sizeof chunk, 1, file) == 1) {
        const off_t size = GUINT32_FROM_LE(chunk.size);

        if (memcmp(chunk.name, "EXIF", 4) == 0) {
            g_autofree guint8 *exif = g_malloc(MAX_EXIF_BYTES);

            return nb_exif_orientation(exif, fread(exif, 1, MIN(size, MAX_EXIF_BYTES), file));
        }
        if (fseeko(file, size + size % 2, SEEK_CUR) != 0)
            break;
    }
    return NB_UPRIGHT;
}

static gboolean is_translucent(const GdkPixbuf *pixbuf)
{
    const int width = gdk_pixbuf_get_width(pixbuf);
    const guint8 *row = gdk_pixbuf_read_pixels(pixbuf);
    guint8 all = G_MAXUINT8;

    if (!gdk_pixbuf_get_has_alpha(pixbuf))
        return FALSE;
    for (int y = gdk_pixbuf_get_height(pixbuf); y > 0;
         y--, row += gdk_pixbuf_get_rowstride(pixbuf)) {
        for (gsize x = 0; x < (gsize)width; x++)
            all &= row[4 * x + 3];
    }
    return all != G_MAXUINT8;
}

static void copy_values(const GdkPixbuf *pixbuf, NbValues *values)
{
    *values = (NbValues){gdk_pixbuf_get_width(pixbuf), gdk_pixbuf_get_height(pixbuf),
                         .n_channels = gdk_pixbuf_get_n_channels(pixbuf), .depth = 8};
    const gsize size = (gsize)values->width * values->n_channels;

    values->data = g_malloc_n(values->height, size);
    for (gsize y = 0; y < (gsize)values->height; y++)
        memcpy(values->data + y * size,
               gdk_pixbuf_read_pixels(pixbuf) + y * gdk_pixbuf_get_rowstride(pixbuf), size);
}

NbImage *nb_pixbuf_read(NbReading *reading, GError **error)
{
    FILE *file = reading->file;

    g_mutex_lock(&lock);
    g_autoptr(GdkPixbuf) pixbuf = load(reading, error);
    g_mutex_unlock(&lock);

    if (!pixbuf)
        return NULL;
    if (is_cut_short(file)) {
        g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "not a whole image: the file is cut short");
        return NULL;
    }
    const char *option = gdk_pixbuf_get_option(pixbuf, "orientation");

    reading->is_translucent = reading->checks_alpha && is_translucent(pixbuf);
    reading->orientation =
        option ? (guint)g_ascii_strtoull(option, NULL, 10) : webp_orientation(file);
    if (reading->values) {
        copy_values(pixbuf, reading->values);
        return NULL;
    }
    return nb_image_copy(&(NbPicture){
        .format = gdk_pixbuf_get_has_alpha(pixbuf) ? NB_FORMAT_RGBA : NB_FORMAT_RGB,
        .width = gdk_pixbuf_get_width(pixbuf),
        .height = gdk_pixbuf_get_height(pixbuf),
        .planes = {gdk_pixbuf_read_pixels(pixbuf)},
        .strides = {gdk_pixbuf_get_rowstride(pixbuf)},
    });
}
