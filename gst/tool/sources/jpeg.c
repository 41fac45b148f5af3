/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes JPEG with libjpeg-turbo, into the planes that jpegdec gives where they are 4:2:0. */
#include "tool/sources/orient.h"
#include "tool/sources/readers.h"

#include <jpeglib.h>

#include <jerror.h>
#include <setjmp.h>
#include <string.h>

#define BAND_ROWS (2 * DCTSIZE)
#define MAX_SCANS 500 /* Each is a pass over the whole picture; encoders write about ten. */
#define START_OF_IMAGE "\xFF\xD8\xFF"
#define MAX_PADDING 4096
#define EXIF_MARKER (JPEG_APP0 + 1)

typedef struct Decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf failed;
    char message[JMSG_LENGTH_MAX];
    guint8 *band;
    NbImage *image;
} Decoder;

G_GNUC_NORETURN static void fail(j_common_ptr jpeg)
{
    Decoder *decoder = (Decoder *)jpeg;

    jpeg->err->format_message(jpeg, decoder->message);
    longjmp(decoder->failed, 1);
}

/* libjpeg only warns where it makes pixels up. A missing end marker alone loses nothing, unless
 * more scans might have followed. */
static void handle_warning(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;

    if (level < 0 && (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                      code == JWRN_MUST_RESYNC || code == JWRN_ARITH_BAD_CODE ||
                      (code == JWRN_JPEG_EOF && ((Decoder *)jpeg)->jpeg.progressive_mode)))
        fail(jpeg);
}

static void count_scans(j_common_ptr jpeg)
{
    Decoder *decoder = (Decoder *)jpeg;

    if (decoder->jpeg.input_scan_number > MAX_SCANS) {
        g_snprintf(decoder->message, sizeof decoder->message, "more than %d scans", MAX_SCANS);
        longjmp(decoder->failed, 1);
    }
}

static gboolean is_420(const struct jpeg_decompress_struct *jpeg)
{
    if (jpeg->jpeg_color_space != JCS_YCbCr)
        return FALSE;
    for (int i = 0; i < 3; i++) {
        const int factor = i == 0 ? 2 : 1;

        if (jpeg->comp_info[i].h_samp_factor != factor ||
            jpeg->comp_info[i].v_samp_factor != factor)
            return FALSE;
    }
    return TRUE;
}

/* Three planes of BAND_ROWS rows at the start of the band, each row wide enough for any MCU. */
static NbPicture band_planes(const Decoder *decoder, NbFormat format)
{
    const int width = decoder->image->picture.width;
    const ptrdiff_t stride = (width + 31) & ~31, size = stride * BAND_ROWS;

    return (NbPicture){
        .format = format,
        .width = width,
        .planes = {decoder->band, decoder->band + size, decoder->band + 2 * size},
        .strides = {stride, stride, stride},
    };
}

static void read_planar(Decoder *decoder)
{
    const int height = decoder->image->picture.height;
    NbPicture band = band_planes(decoder, NB_FORMAT_I420);
    JSAMPROW rows[3][BAND_ROWS];
    JSAMPARRAY planes[] = {rows[0], rows[1], rows[2]};

    for (int plane = 0; plane < 3; plane++) {
        for (int row = 0; row < BAND_ROWS; row++)
            rows[plane][row] = (JSAMPROW)band.planes[plane] + row * band.strides[plane];
    }
    for (int y = 0; y < height; y += BAND_ROWS) {
        jpeg_read_raw_data(&decoder->jpeg, planes, BAND_ROWS);
        band.height = MIN(BAND_ROWS, height - y);
        nb_image_put_rows(decoder->image, y, &band);
    }
}

/* Adobe's programs, and so nearly all files, store the inks inverted. */
static void cmyk_to_rgbx(guint8 *row, int width, gboolean inverted)
{
    const guint flip = inverted ? 0 : 255;

    for (int x = 0; x < width; x++, row += 4) {
        for (int i = 0; i < 3; i++)
            row[i] = ((row[i] ^ flip) * (row[3] ^ flip) + 127) / 255;
    }
}

static void split_ycbcr(const guint8 *in, const NbPicture *band, int row)
{
    for (int plane = 0; plane < 3; plane++) {
        guint8 *out = (guint8 *)band->planes[plane] + row * band->strides[plane];

        for (int x = 0; x < band->width; x++)
            out[x] = in[3 * x + plane];
    }
}

static void read_interleaved(Decoder *decoder)
{
    static const NbFormat formats[] = {
        [JCS_GRAYSCALE] = NB_FORMAT_GRAY8,
        [JCS_RGB] = NB_FORMAT_RGB,
        [JCS_YCbCr] = NB_FORMAT_Y444,
        [JCS_CMYK] = NB_FORMAT_RGBX,
    };
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    const J_COLOR_SPACE space = jpeg->out_color_space;
    const int height = decoder->image->picture.height;
    NbPicture band = band_planes(decoder, formats[space]);
    guint8 *spare = decoder->band + 3 * band.strides[0] * BAND_ROWS;

    if (space != JCS_YCbCr)
        band.strides[0] *= jpeg->output_components;
    for (int y = 0; y < height; y += BAND_ROWS) {
        band.height = MIN(BAND_ROWS, height - y);
        for (int i = 0; i < band.height; i++) {
            JSAMPROW row = space == JCS_YCbCr ? spare : decoder->band + i * band.strides[0];

            jpeg_read_scanlines(jpeg, &row, 1);
            if (space == JCS_YCbCr)
                split_ycbcr(row, &band, i);
            else if (space == JCS_CMYK)
                cmyk_to_rgbx(row, band.width, jpeg->saw_Adobe_marker);
        }
        nb_image_put_rows(decoder->image, y, &band);
    }
}

/* As in a stereo pair, or in Motion JPEG under a still's name. */
static gboolean has_second_picture(const struct jpeg_source_mgr *source, FILE *file)
{
    guint8 after[MAX_PADDING];
    const gsize n_buffered = MIN(source->bytes_in_buffer, sizeof after);

    memcpy(after, source->next_input_byte, n_buffered);
    const gsize n = n_buffered + fread(after + n_buffered, 1, sizeof after - n_buffered, file);

    return memmem(after, n, START_OF_IMAGE, strlen(START_OF_IMAGE)) != NULL;
}

static gboolean decode(Decoder *decoder, NbReading *reading, GError **error)
{
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;

    if (setjmp(decoder->failed))
        return nb_fail(error, NB_ERROR_INVALID, "not a whole JPEG image: %s", decoder->message);
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_stdio_src(jpeg, reading->file);
    jpeg_save_markers(jpeg, EXIF_MARKER, G_MAXUINT16);
    jpeg_read_header(jpeg, TRUE);
    if (!nb_check_frame_size(jpeg->image_width, jpeg->image_height, error))
        return FALSE;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return nb_fail(error, NB_ERROR_INVALID, "a JPEG image of %d channels, which are no colours",
                       jpeg->num_components);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        reading->orientation =
            MAX(reading->orientation, nb_exif_orientation(marker->data, marker->data_length));

    /* As jpegdec has them by default. */
    jpeg->dct_method = JDCT_IFAST;
    jpeg->do_fancy_upsampling = jpeg->do_block_smoothing = FALSE;
    jpeg->raw_data_out = is_420(jpeg);
    if (jpeg->jpeg_color_space == JCS_YCbCr)
        jpeg->out_color_space = JCS_YCbCr;
    jpeg_start_decompress(jpeg);
    decoder->image = nb_image_new((int)jpeg->image_width, (int)jpeg->image_height);
    decoder->band = g_malloc_n(jpeg->image_width + 31, (gsize)4 * BAND_ROWS);
    (jpeg->raw_data_out ? read_planar : read_interleaved)(decoder);
    reading->unread = has_second_picture(jpeg->src, reading->file) ? "picture" : NULL;
    return TRUE;
}

NbImage *nb_jpeg_read(NbReading *reading, GError **error)
{
    Decoder decoder = {.progress.progress_monitor = count_scans};

    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = fail;
    decoder.errors.emit_message = handle_warning;
    if (!decode(&decoder, reading, error))
        g_clear_pointer(&decoder.image, nb_image_unref);
    jpeg_destroy_decompress(&decoder.jpeg);
    g_free(decoder.band);
    return decoder.image;
}
