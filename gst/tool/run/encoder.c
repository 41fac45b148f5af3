/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Encodes frames into a file that browsers and players take. */
#include "tool/run/encoder.h"

#include "tool/harness.h"
#include "tool/paths.h"
#include "tool/program.h"

#include <fcntl.h>
#include <gst/video/video.h>
#include <sys/stat.h>
#include <unistd.h>

#define H264 "x264enc speed-preset=veryfast pass=qual quantizer=23 vbv-buf-capacity=0"
#define VP8 "vp8enc deadline=1 cpu-used=4 end-usage=cq cq-level=10 target-bitrate=20000000"
#define DEFAULT_DURATION (GST_SECOND / 25)
#define SECONDS_FOR_A_PIPE 5
#define HEADER_SIZE 64

/* An MP4 file that is cut short plays only if it was written in fragments. */
#define FRAGMENTS " fragment-duration=1000"
#define JOINED_AT_THE_END "fragment-mode=first-moov-then-finalise"

typedef struct Format {
    const char *extension, *encoder, *muxer, *recording_options;
} Format;

static const Format formats[] = {
    {"mp4", H264, "mp4mux" FRAGMENTS, JOINED_AT_THE_END},
    {"m4v", H264, "mp4mux" FRAGMENTS, JOINED_AT_THE_END},
    {"mov", H264, "qtmux" FRAGMENTS, JOINED_AT_THE_END},
    {"mkv", H264, "matroskamux", ""},
    {"webm", VP8, "webmmux", ""},
    {"avi", H264 " bframes=0", "avimux", ""},
    {"ts", H264, "mpegtsmux", ""},
};

struct NbEncoder {
    NbHarness *harness;
    char *path;
    gboolean failed;

    /* Whether a frame's time is right shows only at the next, so one frame waits. */
    GstBuffer *held;
    GstCaps *held_caps;
    GstClockTime last_in, last_out; /* Of the frame before that; none at first. */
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
        "%s ! %s %s ! filesink name=sink async=false buffer-mode=unbuffered",
        info->fps_n ? info->fps_n : 25, info->fps_n ? info->fps_d : 1,
        info->height > 576 ? "bt709" : "bt601", MAX(GST_ROUND_UP_2(info->width), 16),
        MAX(GST_ROUND_UP_2(info->height), 16), info->par_n, info->par_d, format->encoder,
        format->muxer, live ? "" : format->recording_options);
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
    struct stat status;

    /* filesink blocks for as long as nothing reads. */
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        nb_limit_time_after_interrupt(SECONDS_FOR_A_PIPE);
    gst_video_info_from_caps(&info, caps);
    g_autofree char *description = describe(find_format(path), &info, live);
    encoder->path = g_strdup(path);
    encoder->last_in = encoder->last_out = GST_CLOCK_TIME_NONE;
    encoder->harness = nb_harness_new(description, error);
    if (encoder->harness)
        g_object_set(nb_harness_get(encoder->harness, "sink"), "location", path, NULL);
    if (note_result(encoder, encoder->harness && nb_harness_start(encoder->harness, error), error))
        return encoder;
    nb_encoder_close(encoder, NULL);
    return NULL;
}

/* Damaged files and cameras give times that are missing, run backwards, or jump ahead and return.
 * Such a frame is placed one duration after the last. A jump is kept if the next frame confirms it.
 */
static void restamp(NbEncoder *encoder, GstBuffer *buffer, GstClockTime next)
{
    const GstClockTime pts = GST_BUFFER_PTS(buffer), last = encoder->last_in;
    const gboolean is_stray = GST_CLOCK_TIME_IS_VALID(last) && GST_CLOCK_TIME_IS_VALID(next) &&
                              last < next && (pts < last || next < pts);
    const gboolean is_known = GST_CLOCK_TIME_IS_VALID(pts) && !is_stray;

    if (!GST_BUFFER_DURATION_IS_VALID(buffer))
        GST_BUFFER_DURATION(buffer) = DEFAULT_DURATION;
    const GstClockTime step =
        MAX(is_known && pts > last ? pts - last : GST_BUFFER_DURATION(buffer), GST_MSECOND);

    encoder->last_in = is_known || !GST_CLOCK_TIME_IS_VALID(last) ? pts : last + step;
    encoder->last_out = GST_CLOCK_TIME_IS_VALID(encoder->last_out) ? encoder->last_out + step : 0;
    GST_BUFFER_PTS(buffer) = encoder->last_out;
    GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
}

static gboolean push_held(NbEncoder *encoder, GstClockTime next, GError **error)
{
    if (!encoder->held)
        return TRUE;
    GstBuffer *buffer = gst_buffer_make_writable(g_steal_pointer(&encoder->held));

    restamp(encoder, buffer, next);
    return note_result(encoder,
                       nb_harness_push(encoder->harness, encoder->held_caps, buffer, error), error);
}

gboolean nb_encoder_push(NbEncoder *encoder, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    const gboolean pushed = push_held(encoder, GST_BUFFER_PTS(buffer), error);

    encoder->held = buffer;
    gst_caps_replace(&encoder->held_caps, caps);
    return pushed;
}

/* At the end, qtmux rewrites the header to skip the fragments, and then writes their index. If the
 * disk fills in between, restoring the old header keeps the file playable. */
static gboolean finish(NbEncoder *encoder, GError **error)
{
    const gboolean joins = *find_format(encoder->path)->recording_options &&
                           g_file_test(encoder->path, G_FILE_TEST_IS_REGULAR);
    const int fd = joins ? open(encoder->path, O_RDWR | O_CLOEXEC) : -1;
    guint8 header[HEADER_SIZE];
    const gboolean has_header = fd >= 0 && read(fd, header, sizeof header) == sizeof header;
    const gboolean drained = nb_harness_drain(encoder->harness, error);

    g_clear_pointer(&encoder->harness, nb_harness_free);
    if (!drained && has_header && pwrite(fd, header, sizeof header, 0) < 0)
        g_prefix_error(error, "it will not play: ");
    if (fd >= 0)
        close(fd);
    return note_result(encoder, drained, error);
}

gboolean nb_encoder_close(NbEncoder *encoder, GError **error)
{
    /* A failure was reported when it happened, and its stream would never end. */
    const gboolean closed = encoder->failed || (push_held(encoder, GST_CLOCK_TIME_NONE, error) &&
                                                finish(encoder, error));

    gst_clear_buffer(&encoder->held);
    gst_clear_caps(&encoder->held_caps);
    nb_harness_free(encoder->harness);
    g_free(encoder->path);
    g_free(encoder);
    return closed;
}
