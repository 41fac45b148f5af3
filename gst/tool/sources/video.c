/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a video: uridecodebin ! videoconvert ! videoflip ! appsink. */
#include "tool/sources/video.h"

#include "tool/gstreamer.h"
#include "tool/program.h"
#include "tool/sources/inputs.h"
#include "video/picture.h"

#include <gst/app/app.h>

#define POLL_INTERVAL (50 * GST_MSECOND)
#define LIVE_TIMEOUT_SECONDS 10
#define RTSP_LATENCY_MS 200
#define MAX_WAITING_FRAMES 4

struct NbVideo {
    char *location, *name;
    GstElement *pipeline, *convert, *sink;
    gboolean live;
    guint64 n_frames;
    GstClockTime position;
    GError *failure; /* From the bus; it waits until the frames before it are taken. */

    GstVideoFrame frame; /* Mapped while its buffer is set. */
    NbPicture picture;
};

static void post_error(GstElement *element, GError *error)
{
    gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, NULL));
    g_error_free(error);
}

/* Sound is not decoded, and neither are frames past the limits. */
static gboolean should_decode(GstElement *decoder, GstPad *pad, GstCaps *caps, gpointer data)
{
    GError *refusal = NULL;
    int width, height;

    if (gst_caps_get_size(caps) == 0)
        return TRUE;
    const GstStructure *format = gst_caps_get_structure(caps, 0);

    if (gst_structure_get_int(format, "width", &width) && width > 0 &&
        gst_structure_get_int(format, "height", &height) && height > 0 &&
        !nb_check_frame_size(width, height, &refusal)) {
        post_error(decoder, refusal);
        return FALSE;
    }
    return !gst_structure_has_field(format, "channels");
}

static void link_first_video(GstElement *decoder, GstPad *pad, NbVideo *video)
{
    g_autoptr(GstPad) input = gst_element_get_static_pad(video->convert, "sink");

    if (!gst_pad_is_linked(input))
        gst_pad_link(pad, input);
}

static void check_linked(GstElement *decoder, NbVideo *video)
{
    g_autoptr(GstPad) input = gst_element_get_static_pad(video->convert, "sink");

    if (!gst_pad_is_linked(input))
        post_error(decoder, g_error_new(NB_ERROR, NB_ERROR_INVALID,
                                        "there is no video in it that GStreamer can decode"));
}

static void set_up_source(GstElement *decoder, GstElement *source, gpointer data)
{
    if (g_str_equal(G_OBJECT_TYPE_NAME(source), "GstRTSPSrc"))
        g_object_set(source, "latency", RTSP_LATENCY_MS, NULL);
}

static gboolean build(NbVideo *video, GError **error)
{
    GstBin *bin = GST_BIN(video->pipeline);
    GstElement *decoder, *flip;
    g_autofree char *uri =
        g_file_test(video->location, G_FILE_TEST_EXISTS) || !gst_uri_is_valid(video->location)
            ? gst_filename_to_uri(video->location, error)
            : g_strdup(video->location);

    if (!uri || !(decoder = nb_gst_add(bin, "uridecodebin", error)) ||
        !(video->convert = nb_gst_add(bin, "videoconvert", error)) ||
        !(flip = nb_gst_add(bin, "videoflip", error)) ||
        !(video->sink = nb_gst_add(bin, "appsink", error)))
        return FALSE;
    g_autoptr(GstCaps) known = gst_caps_from_string(NB_VIDEO_CAPS);

    g_object_set(decoder, "uri", uri, NULL);
    g_object_set(flip, "video-direction", GST_VIDEO_ORIENTATION_AUTO, NULL);
    g_object_set(video->sink, "caps", known, "sync", FALSE, "max-buffers", MAX_WAITING_FRAMES,
                 "enable-last-sample", FALSE, NULL);
    g_signal_connect(decoder, "source-setup", G_CALLBACK(set_up_source), NULL);
    g_signal_connect(decoder, "autoplug-continue", G_CALLBACK(should_decode), NULL);
    g_signal_connect(decoder, "pad-added", G_CALLBACK(link_first_video), video);
    g_signal_connect(decoder, "no-more-pads", G_CALLBACK(check_linked), video);
    if (!gst_element_link_many(video->convert, flip, video->sink, NULL))
        return nb_fail(error, NB_ERROR_FAILED, "the decoding pipeline cannot be linked");
    return TRUE;
}

/* Also empties the bus, which would otherwise grow for as long as a camera runs. */
static void read_bus(NbVideo *video)
{
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(video->pipeline), GST_MESSAGE_ERROR);

    if (message && !video->failure)
        video->failure = nb_gst_message_error(message);
}

static gboolean start(NbVideo *video, GError **error)
{
    const GstStateChangeReturn paused = gst_element_set_state(video->pipeline, GST_STATE_PAUSED);

    video->live = paused == GST_STATE_CHANGE_NO_PREROLL;
    g_object_set(video->sink, "drop", video->live, NULL);
    if (paused != GST_STATE_CHANGE_FAILURE &&
        gst_element_set_state(video->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return TRUE;
    read_bus(video);
    if (!video->failure)
        return nb_fail(error, NB_ERROR_INVALID, "it cannot be opened");
    g_propagate_error(error, g_steal_pointer(&video->failure));
    return FALSE;
}

/* GStreamer's own words may quote the URI, with its password. */
static void name_in_error(const NbVideo *video, GError **error)
{
    if (!error || !*error)
        return;
    GString *message = g_string_new((*error)->message);

    g_string_replace(message, video->location, video->name, 0);
    g_free((*error)->message);
    (*error)->message = g_string_free(message, FALSE);
    g_prefix_error(error, "%s: ", video->name);
}

NbVideo *nb_video_open(const char *location, GError **error)
{
    if (!nb_gst_init(error))
        return NULL;
    g_autoptr(NbVideo) video = g_new0(NbVideo, 1);

    video->location = g_strdup(location);
    video->name = nb_media_display_name(location);
    video->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    if (build(video, error) && start(video, error))
        return g_steal_pointer(&video);
    name_in_error(video, error);
    return NULL;
}

static void unmap_frame(NbVideo *video)
{
    if (video->frame.buffer)
        gst_video_frame_unmap(&video->frame);
    video->frame.buffer = NULL;
}

void nb_video_free(NbVideo *video)
{
    if (!video)
        return;
    unmap_frame(video);
    gst_element_set_state(video->pipeline, GST_STATE_NULL);
    gst_object_unref(video->pipeline);
    g_clear_error(&video->failure);
    g_free(video->location);
    g_free(video->name);
    g_free(video);
}

static gboolean pull(NbVideo *video, GstSample **sample, GError **error)
{
    const gint64 deadline = g_get_monotonic_time() + LIVE_TIMEOUT_SECONDS * G_TIME_SPAN_SECOND;
    GstAppSink *sink = GST_APP_SINK(video->sink);

    while (!nb_interrupted()) {
        *sample = gst_app_sink_try_pull_sample(sink, POLL_INTERVAL);
        read_bus(video);
        if (*sample)
            return TRUE;
        if (video->failure) {
            g_propagate_error(error, g_error_copy(video->failure));
            return FALSE;
        }
        if (gst_app_sink_is_eos(sink))
            return video->n_frames > 0 || nb_fail(error, NB_ERROR_INVALID, "it has no frames");
        if (video->live && g_get_monotonic_time() > deadline)
            return nb_fail(error, NB_ERROR_FAILED, "no frame came for %d seconds",
                           LIVE_TIMEOUT_SECONDS);
    }
    return TRUE;
}

GstSample *nb_video_next_sample(NbVideo *video, GError **error)
{
    GstSample *sample = NULL;

    unmap_frame(video);
    if (!pull(video, &sample, error))
        name_in_error(video, error);
    if (sample) {
        video->n_frames++;
        video->position = GST_BUFFER_PTS(gst_sample_get_buffer(sample));
    }
    return sample;
}

static gboolean map_frame(NbVideo *video, GstSample *sample, GError **error)
{
    GstVideoInfo info;

    if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)))
        return nb_fail(error, NB_ERROR_INVALID, "a frame has no valid format");
    return nb_video_frame_map(&video->frame, &info, gst_sample_get_buffer(sample), error) &&
           nb_picture_from_video_frame(&video->picture, &video->frame, error);
}

const NbPicture *nb_video_next(NbVideo *video, GError **error)
{
    g_autoptr(GstSample) sample = nb_video_next_sample(video, error);

    if (!sample)
        return NULL;
    if (map_frame(video, sample, error))
        return &video->picture;
    name_in_error(video, error);
    return NULL;
}

gboolean nb_video_is_live(const NbVideo *video)
{
    return video->live;
}

double nb_video_progress(const NbVideo *video)
{
    gint64 duration;

    if (!GST_CLOCK_TIME_IS_VALID(video->position) ||
        !gst_element_query_duration(video->pipeline, GST_FORMAT_TIME, &duration) || duration <= 0)
        return 0;
    return MIN((double)video->position / (double)duration, 1);
}
