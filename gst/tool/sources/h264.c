/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs appsrc ! x264enc ! avdec_h264 ! appsink on one frame. */
#include "tool/sources/h264.h"

#include "tool/gstreamer.h"
#include "video/picture.h"

#include <gst/app/app.h>

/* With more threads than one, x264's output depends on their number. */
#define PIPELINE                                                                                   \
    "appsrc name=in format=time ! x264enc speed-preset=medium pass=qual quantizer=%u threads=1 "   \
    "bitrate=2048000 ! video/x-h264,profile=high ! avdec_h264 max-threads=1 ! "                    \
    "appsink name=out sync=false async=false"

gboolean nb_h264_check(GError **error)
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

/* An NbImage is laid out as GStreamer's NV12 is. */
static void push(GstAppSrc *source, const NbImage *image)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, image->picture.width,
                              image->picture.height);
    info.fps_n = 25;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    GstBuffer *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, image->luma,
                                                    info.size, 0, info.size, NULL, NULL);

    GST_BUFFER_PTS(buffer) = 0;
    GST_BUFFER_DURATION(buffer) = GST_SECOND / info.fps_n;
    gst_app_src_set_caps(source, caps);
    gst_app_src_push_buffer(source, buffer);
    gst_app_src_end_of_stream(source);
}

static NbImage *copy_sample(GstSample *sample, GError **error)
{
    GstVideoInfo info;
    GstVideoFrame frame;
    NbPicture picture;

    if (!sample || !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "no frame came back");
        return NULL;
    }
    NbImage *image =
        nb_picture_from_video_frame(&picture, &frame, error) ? nb_image_copy(&picture) : NULL;

    gst_video_frame_unmap(&frame);
    return image;
}

static NbImage *run(GstElement *pipeline, const NbImage *image, GError **error)
{
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "in");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");

    g_object_set(sink, "wait-on-eos", FALSE, NULL);
    const gboolean started =
        gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;

    push(GST_APP_SRC(source), image);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), started ? GST_CLOCK_TIME_NONE : 0,
                                   GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

    if (end && GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR) {
        g_propagate_error(error, nb_gst_message_error(end));
        return NULL;
    }
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 0);

    return copy_sample(sample, error);
}

NbImage *nb_h264_round_trip(const NbImage *image, guint crf, GError **error)
{
    g_autofree char *description = g_strdup_printf(PIPELINE, crf);
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    NbImage *decoded = pipeline ? run(pipeline, image, error) : NULL;

    if (pipeline)
        gst_element_set_state(pipeline, GST_STATE_NULL);
    else
        nb_gst_advise(error);
    if (!decoded)
        g_prefix_error(error, "--augment codec: ");
    return decoded;
}
