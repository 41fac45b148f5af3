/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes PNG with libpng: as a picture, or as the values of a mask. */
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <png.h>

#define ANIMATION_CHUNK "acTL"
#define DEPTH_OFFSET 24

typedef struct Decoder {
    png_structp png;
    png_infop info;
    GError **error;
} Decoder;

G_GNUC_NORETURN static void fail(png_structp png, const char *message)
{
    const Decoder *decoder = png_get_error_ptr(png);

    g_set_error(decoder->error, NB_ERROR, NB_ERROR_INVALID, "not a whole PNG image: %s", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *message)
{
}

static void ask_for_bands(const Decoder *decoder, NbValues *out)
{
    png_set_expand(decoder->png);
}

static void ask_for_picture(const Decoder *decoder, NbValues *out)
{
    png_set_expand(decoder->png);
    png_set_strip_alpha(decoder->png);
}

static void ask_for_values(const Decoder *decoder, NbValues *out)
{
    const int type = png_get_color_type(decoder->png, decoder->info);
    png_colorp palette = NULL;
    int n_colours = 0;

    png_set_packing(decoder->png);
    if (type != PNG_COLOR_TYPE_GRAY)
        png_set_strip_16(decoder->png);
    if (type == PNG_COLOR_TYPE_PALETTE)
        png_get_PLTE(decoder->png, decoder->info, &palette, &n_colours);
    out->n_colours = n_colours;
    for (int i = 0; i < n_colours; i++)
        out->palette[i] = (guint32)palette[i].red << 16 | palette[i].green << 8 | palette[i].blue;
}

static void read_rows(const Decoder *decoder, NbValues *out)
{
    const int n_passes = png_set_interlace_handling(decoder->png);

    png_read_update_info(decoder->png, decoder->info);
    const gsize stride = png_get_rowbytes(decoder->png, decoder->info);

    out->n_channels = png_get_channels(decoder->png, decoder->info);
    out->depth = png_get_bit_depth(decoder->png, decoder->info);
    out->data = g_try_malloc0_n(out->height, stride);
    if (!out->data)
        png_error(decoder->png, "too little memory to hold it");
    for (int pass = 0; pass < n_passes; pass++) {
        for (int y = 0; y < out->height; y++)
            png_read_row(decoder->png, out->data + y * stride, NULL);
    }
}

static gboolean decode(const Decoder *decoder, FILE *file, NbValues *out,
                       void (*ask)(const Decoder *, NbValues *))
{
    png_unknown_chunkp chunks;
    png_bytep exif;
    png_uint_32 exif_size;

    if (setjmp(png_jmpbuf(decoder->png)))
        return FALSE;
    png_init_io(decoder->png, file);
    /* The frame limit is the one to be named. */
    png_set_user_limits(decoder->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(decoder->png, PNG_HANDLE_CHUNK_ALWAYS,
                                (png_const_bytep)ANIMATION_CHUNK, 1);
    png_read_info(decoder->png, decoder->info);
    out->is_animated = png_get_unknown_chunks(decoder->png, decoder->info, &chunks) > 0;
    out->width = (int)png_get_image_width(decoder->png, decoder->info);
    out->height = (int)png_get_image_height(decoder->png, decoder->info);
    if (!nb_check_frame_size(out->width, out->height, decoder->error))
        return FALSE;
    ask(decoder, out);
    read_rows(decoder, out);
    png_read_end(decoder->png, decoder->info);
    out->orientation = png_get_eXIf_1(decoder->png, decoder->info, &exif_size, &exif)
                           ? nb_exif_orientation(exif, exif_size)
                           : NB_UPRIGHT;
    return TRUE;
}

static gboolean read_png(FILE *file, NbValues *out, void (*ask)(const Decoder *, NbValues *),
                         GError **error)
{
    Decoder decoder = {.error = error};

    decoder.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, fail, ignore_warning);
    decoder.info = png_create_info_struct(decoder.png);
    const gboolean done = decoder.info ? decode(&decoder, file, out, ask)
                                       : nb_fail(error, NB_ERROR_FAILED, "libpng cannot start");

    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    return done;
}

gboolean nb_png_is_deep(FILE *file)
{
    return fseek(file, DEPTH_OFFSET, SEEK_SET) == 0 && getc(file) == 16;
}

NbImage *nb_png_read(NbReading *reading, GError **error)
{
    const gboolean chooses = nb_levels_have_bands(&reading->options->levels);
    g_auto(NbValues) png = {0};

    if (reading->values) {
        if (read_png(reading->file, &png, ask_for_values, error)) {
            reading->orientation = png.orientation;
            *reading->values = png;
            png.data = NULL;
        }
        return NULL;
    }
    if (!read_png(reading->file, &png, chooses ? ask_for_bands : ask_for_picture, error))
        return NULL;
    reading->orientation = png.orientation;
    reading->unread = png.is_animated ? "frame" : NULL;
    if (chooses || png.depth > 8)
        return nb_read_bands(reading,
                             nb_bands_new_packed(g_steal_pointer(&png.data), png.width, png.height,
                                                 png.n_channels, (1U << png.depth) - 1),
                             error);
    return nb_image_copy(&(NbPicture){
        .format = png.n_channels == 1 ? NB_FORMAT_GRAY8 : NB_FORMAT_RGB,
        .width = png.width,
        .height = png.height,
        .planes = {png.data},
        .strides = {(ptrdiff_t)png.width * png.n_channels},
    });
}
