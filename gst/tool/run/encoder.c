/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes frames into a file that browsers and players take. */
#include "tool/run/encoder.h"

#include "tool/harness.h"
#include "tool/paths.h"

#include <gst/video/video.h>

#define H264 "x264enc speed-preset=veryfast pass=qual quantizer=23 vbv-buf-capacity=0"
#define VP8 "vp8enc deadline=1 cpu-used=4 end-usage=cq cq-level=10 target-bitrate=20000000"
#define DEFAULT_DURATION (GST_SECOND / 25)

typedef struct Format {
    const char *extension, *encoder, *muxer, *live_options;
} Format;

static const Format formats[] = {
    {"mp4", H264, "mp4mux", "fragment-duration=1000"},
    {"m4v", H264, "mp4mux", "fragment-duration=1000"},
    {"mov", H264, "qtmux", "fragment-duration=1000"},
    {"mkv", H264, "matroskamux", ""},
    {"webm", VP8, "webmmux", ""},
    {"avi", H264 " bframes=0", "avimux", ""},
    {"ts", H264, "mpegtsmux", ""},
};

struct NbEncoder {
    NbHarness *harness;
    char *path;
    gboolean failed;
    GstClockTime first_pts, last_pts;
};

static const Format *find_format(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(nb_path_extension(path), formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

gboolean nb_encoder_can_write(const char *path)
{
    return find_format(path) != NULL;
}

/* Players want 4:2:0 in limited range at an even size, and muxers one size and rate throughout. */
static char *describe(const Format *format, const GstVideoInfo *info, gboolean live)
{
    return g_strdup_printf(
        "capssetter caps=video/x-raw,framerate=%d/%d ! videoconvertscale ! "
        "video/x-raw,format=I420,colorimetry=%s,width=%d,height=%d,pixel-aspect-ratio=%d/%d ! "
        "%s ! %s %s ! filesink name=sink async=false buffer-mode=%s",
        info->fps_n ? info->fps_n : 25, info->fps_n ? info->fps_d : 1,
        info->height > 576 ? "bt709" : "bt601", MAX(GST_ROUND_UP_2(info->width), 16),
        MAX(GST_ROUND_UP_2(info->height), 16), info->par_n, info->par_d, format->encoder,
        format->muxer, live ? format->live_options : "", live ? "unbuffered" : "default");
}

static gboolean note_result(NbEncoder *encoder, gboolean worked, GError **error)
{
    if (!worked) {
        encoder->failed = TRUE;
        g_prefix_error(error, "cannot write %s: ", encoder->path);
    }
    return worked;
}

NbEncoder *nb_encoder_new(const char *path, GstCaps *caps, gboolean live, GError **error)
{
    NbEncoder *encoder = g_new0(NbEncoder, 1);
    GstVideoInfo info;

    gst_video_info_from_caps(&info, caps);
    g_autofree char *description = describe(find_format(path), &info, live);
    encoder->path = g_strdup(path);
    encoder->first_pts = encoder->last_pts = GST_CLOCK_TIME_NONE;
    encoder->harness = nb_harness_new(description, error);
    if (encoder->harness)
        g_object_set(nb_harness_get(encoder->harness, "sink"), "location", path, NULL);
    if (note_result(encoder, encoder->harness && nb_harness_start(encoder->harness, error), error))
        return encoder;
    nb_encoder_close(encoder, NULL);
    return NULL;
}

/* Muxers refuse times that are missing or run backwards; damaged files and cameras have both. */
static void restamp(NbEncoder *encoder, GstBuffer *buffer)
{
    const GstClockTime pts = GST_BUFFER_PTS(buffer);

    if (!GST_BUFFER_DURATION_IS_VALID(buffer))
        GST_BUFFER_DURATION(buffer) = DEFAULT_DURATION;
    if (!GST_CLOCK_TIME_IS_VALID(encoder->last_pts)) {
        encoder->first_pts = GST_CLOCK_TIME_IS_VALID(pts) ? pts : 0;
        encoder->last_pts = 0;
    } else if (!GST_CLOCK_TIME_IS_VALID(pts)) {
        encoder->last_pts += GST_BUFFER_DURATION(buffer);
    } else {
        encoder->last_pts =
            MAX(pts, encoder->first_pts + encoder->last_pts + GST_MSECOND) - encoder->first_pts;
    }
    GST_BUFFER_PTS(buffer) = encoder->last_pts;
    GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
}

gboolean nb_encoder_push(NbEncoder *encoder, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    buffer = gst_buffer_make_writable(buffer);
    restamp(encoder, buffer);
    return note_result(encoder, nb_harness_push(encoder->harness, caps, buffer, error), error);
}

gboolean nb_encoder_close(NbEncoder *encoder, GError **error)
{
    /* A failure was reported when it happened, and its stream would never end. */
    const gboolean closed =
        encoder->failed || note_result(encoder, nb_harness_drain(encoder->harness, error), error);

    nb_harness_free(encoder->harness);
    g_free(encoder->path);
    g_free(encoder);
    return closed;
}
