/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs pictures onto sheets, one open sheet a quality, takes those through H.264 and back, and
 * unpacks them.
 *
 * Pictures start on macroblocks, as the tiles of a video do. One that is larger than a sheet is cut
 * into pieces. */
#include "tool/sources/codec.h"

#include "tool/gstreamer.h"
#include "tool/harness.h"
#include "tool/image-sample.h"
#include "tool/sources/tone.h"

#include <string.h>

#define SHEET_WIDTH 1920
#define SHEET_HEIGHT 1088
#define MACROBLOCK 16
#define ROUND_UP(size) (((size) + MACROBLOCK - 1) / MACROBLOCK * MACROBLOCK)
/* Not the number of threads: the order of the copies follows from it. */
#define MAX_SHEETS_SENT 8
/* x264's output depends on the frame rate, and on the number of threads if there are several. */
#define FRAME_RATE 25
#define ROUND_TRIP                                                                                 \
    "x264enc speed-preset=medium pass=qual quantizer=%u threads=1 bitrate=2048000 ! "              \
    "video/x-h264,profile=high ! avdec_h264 max-threads=1"

static const guint crfs[] = {19, 22, 25, 28, 31, 34};

/* Its image is filled in as the pieces come back. Each piece holds a reference. */
typedef struct Copy {
    NbAnnotated annotated;
    guint n_missing;
} Copy;

typedef struct Piece {
    Copy *copy;
    NbRect rect; /* In the picture. */
    int x, y;    /* On the sheet. */
} Piece;

/* Filled in shelves, from the top left. */
typedef struct Sheet {
    NbImage *image;
    guint crf;
    GArray *pieces;
    int x, y, bottom;
    GAsyncQueue *done; /* Gets the sheet once `image` is decoded, or `error` set. */
    GError *error;
} Sheet;

struct NbCodec {
    NbAnnotatedFunc *emit;
    gpointer data;
    GThreadPool *pool;
    Sheet *open[G_N_ELEMENTS(crfs)];
    GQueue sent;
};

static void clear_copy(gpointer data)
{
    nb_annotated_clear(&((Copy *)data)->annotated);
}

static void clear_piece(gpointer data)
{
    g_rc_box_release_full(((Piece *)data)->copy, clear_copy);
}

static Sheet *sheet_new(guint crf)
{
    Sheet *sheet = g_new0(Sheet, 1);

    sheet->image = nb_image_new(SHEET_WIDTH, SHEET_HEIGHT);
    memset(sheet->image->luma, 128, (gsize)sheet->image->stride * SHEET_HEIGHT * 3 / 2);
    sheet->crf = crf;
    sheet->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    g_array_set_clear_func(sheet->pieces, clear_piece);
    sheet->done = g_async_queue_new();
    return sheet;
}

static void sheet_free(gpointer data)
{
    Sheet *sheet = data;

    nb_image_unref(sheet->image);
    g_array_unref(sheet->pieces);
    g_async_queue_unref(sheet->done);
    g_clear_error(&sheet->error);
    g_free(sheet);
}

/* Takes a picture of even size, encodes it at this CRF, and decodes it again. */
static NbImage *round_trip(NbImage *image, guint crf, GError **error)
{
    g_autoptr(GstSample) sample = nb_image_to_sample(image);
    g_autoptr(GstCaps) caps = gst_caps_copy(gst_sample_get_caps(sample));
    g_autofree char *description = g_strdup_printf(ROUND_TRIP, crf);
    g_autoptr(NbHarness) harness = nb_harness_new(description, error);

    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, FRAME_RATE, 1, NULL);
    if (!harness || !nb_harness_start(harness, error) ||
        !nb_harness_push(harness, caps, gst_buffer_ref(gst_sample_get_buffer(sample)), error) ||
        !nb_harness_drain(harness, error))
        return NULL;
    g_autoptr(GstBuffer) decoded = nb_harness_pop(harness);
    g_autoptr(GstCaps) decoded_caps = nb_harness_get_output_caps(harness);

    if (!decoded)
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "no frame came back");
    return decoded ? nb_image_from_buffer(decoded_caps, decoded, NULL, error) : NULL;
}

static void encode_sheet(gpointer data, gpointer unused)
{
    Sheet *sheet = data;
    const NbRect used = {0, 0, sheet->y ? SHEET_WIDTH : sheet->x, sheet->bottom};
    const NbPicture part = nb_picture_crop(&sheet->image->picture, used);
    NbImage *frame = nb_image_copy(&part);
    g_autoptr(GAsyncQueue) done = g_async_queue_ref(sheet->done);

    nb_image_unref(sheet->image);
    sheet->image = round_trip(frame, sheet->crf, &sheet->error);
    g_prefix_error(&sheet->error, "--augment codec: ");
    g_async_queue_push(done, sheet);
}

static gboolean check_elements(GError **error)
{
    static const char *const needs[][2] = {
        {"x264enc", "gstreamer1.0-plugins-ugly"},
        {"avdec_h264", "gstreamer1.0-libav"},
    };

    if (!nb_gst_init(error))
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(needs); i++) {
        g_autoptr(GstElementFactory) factory = gst_element_factory_find(needs[i][0]);

        if (!factory)
            return nb_fail(error, NB_ERROR_FAILED,
                           "--augment codec needs the GStreamer element %s; install %s",
                           needs[i][0], needs[i][1]);
    }
    return TRUE;
}

NbCodec *nb_codec_new(guint n_threads, NbAnnotatedFunc *emit, gpointer data, GError **error)
{
    if (!check_elements(error))
        return NULL;
    NbCodec *codec = g_new0(NbCodec, 1);

    codec->emit = emit;
    codec->data = data;
    codec->pool = g_thread_pool_new(encode_sheet, NULL, (int)n_threads, FALSE, NULL);
    return codec;
}

void nb_codec_free(NbCodec *codec)
{
    if (!codec)
        return;
    g_thread_pool_free(codec->pool, TRUE, TRUE);
    g_queue_clear_full(&codec->sent, sheet_free);
    for (guint i = 0; i < G_N_ELEMENTS(crfs); i++)
        g_clear_pointer(&codec->open[i], sheet_free);
    g_free(codec);
}

/* Copies `rect` into `target`, and fills the rest of that with its last column and row, as
 * encoders do at the edge of a frame. Origins are even. */
static void blit(const NbImage *from, NbRect rect, NbImage *to, NbRect target)
{
    for (int shift = 0; shift < 2; shift++) {
        const guint8 *in =
            (shift ? from->chroma : from->luma) + (rect.y >> shift) * from->stride + rect.x;
        guint8 *out = (shift ? to->chroma : to->luma) + (target.y >> shift) * to->stride + target.x;
        const int n_bytes = (rect.width + shift) & ~shift, n_rows = (rect.height + shift) >> shift;

        for (int y = 0; y < (target.height + shift) >> shift; y++, out += to->stride) {
            memcpy(out, in + MIN(y, n_rows - 1) * from->stride, n_bytes);
            for (int x = n_bytes; x < target.width; x++)
                out[x] = out[x - 1 - shift];
        }
    }
}

static gboolean receive_sheet(NbCodec *codec, GError **error)
{
    Sheet *sheet = g_queue_pop_head(&codec->sent);

    g_async_queue_pop(sheet->done);
    const gboolean decoded = sheet->image != NULL;

    if (!decoded)
        g_propagate_error(error, g_steal_pointer(&sheet->error));
    for (guint i = 0; decoded && i < sheet->pieces->len; i++) {
        const Piece *piece = &g_array_index(sheet->pieces, Piece, i);
        Copy *copy = piece->copy;

        blit(sheet->image, (NbRect){piece->x, piece->y, piece->rect.width, piece->rect.height},
             copy->annotated.image, piece->rect);
        if (--copy->n_missing == 0)
            codec->emit(&copy->annotated, codec->data);
    }
    sheet_free(sheet);
    return decoded;
}

static gboolean send_sheet(NbCodec *codec, guint quality, GError **error)
{
    Sheet *sheet = g_steal_pointer(&codec->open[quality]);

    g_queue_push_tail(&codec->sent, sheet);
    return g_thread_pool_push(codec->pool, sheet, error) &&
           (codec->sent.length <= MAX_SHEETS_SENT || receive_sheet(codec, error));
}

static gboolean make_room(Sheet *sheet, int width, int height)
{
    const gboolean new_shelf = sheet->x + width > SHEET_WIDTH;

    if ((new_shelf ? sheet->bottom : sheet->y) + height > SHEET_HEIGHT)
        return FALSE;
    if (new_shelf) {
        sheet->x = 0;
        sheet->y = sheet->bottom;
    }
    return TRUE;
}

static gboolean add_piece(NbCodec *codec, guint quality, const NbImage *image, Copy *copy,
                          NbRect rect, GError **error)
{
    const int width = ROUND_UP(rect.width), height = ROUND_UP(rect.height);
    Sheet **open = &codec->open[quality];

    if (*open && !make_room(*open, width, height) && !send_sheet(codec, quality, error))
        return FALSE;
    if (!*open)
        *open = sheet_new(crfs[quality]);
    Sheet *sheet = *open;
    const Piece piece = {g_rc_box_acquire(copy), rect, sheet->x, sheet->y};

    blit(image, rect, sheet->image, (NbRect){sheet->x, sheet->y, width, height});
    g_array_append_val(sheet->pieces, piece);
    sheet->x += width;
    sheet->bottom = MAX(sheet->bottom, sheet->y + height);
    return TRUE;
}

gboolean nb_codec_add(NbCodec *codec, const NbAnnotated *annotated, double choice, GError **error)
{
    g_autoptr(NbImage) image = nb_image_to_video_colours(annotated->image);
    const int width = image->picture.width, height = image->picture.height;
    const int columns = (width + SHEET_WIDTH - 1) / SHEET_WIDTH;
    const int n_pieces = columns * ((height + SHEET_HEIGHT - 1) / SHEET_HEIGHT);
    const guint n_qualities = G_N_ELEMENTS(crfs), quality = (guint)(choice * n_qualities);
    Copy *copy = g_rc_box_new(Copy);
    gboolean added = TRUE;

    *copy = (Copy){*annotated, n_pieces};
    copy->annotated.image = nb_image_new(width, height);
    copy->annotated.image->picture.limited_range = image->picture.limited_range;
    copy->annotated.image->picture.matrix = image->picture.matrix;
    copy->annotated.augmented = TRUE;
    nb_annotations_ref(annotated->annotations);
    for (int i = 0; added && i < n_pieces; i++) {
        const int x = i % columns * SHEET_WIDTH, y = i / columns * SHEET_HEIGHT;
        const NbRect rect = {x, y, MIN(SHEET_WIDTH, width - x), MIN(SHEET_HEIGHT, height - y)};

        added = add_piece(codec, quality, image, copy, rect, error);
    }
    g_rc_box_release_full(copy, clear_copy);
    return added;
}

gboolean nb_codec_finish(NbCodec *codec, GError **error)
{
    for (guint quality = 0; quality < G_N_ELEMENTS(crfs); quality++) {
        if (codec->open[quality] && !send_sheet(codec, quality, error))
            return FALSE;
    }
    while (codec->sent.length > 0) {
        if (!receive_sheet(codec, error))
            return FALSE;
    }
    return TRUE;
}
