/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steers what uridecodebin plugs, and tells from that what kind of source it is. */
#include "tool/sources/pipeline.h"

#include "tool/gstreamer.h"
#include "tool/sources/multipart.h"
#include "tool/sources/uri.h"
#include "video/picture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define RTSP_LATENCY_MS 200
#define MAX_WAITING_FRAMES 4
#define MAX_STOPPING_TIME (2 * G_TIME_SPAN_SECOND)

/* GstAutoplugSelectResult, which has no header. */
enum {
    AUTOPLUG_TRY,
    AUTOPLUG_EXPOSE,
    AUTOPLUG_SKIP
};

static void post_error(GstElement *element, GError *error)
{
    gst_element_post_message(element, gst_message_new_error(GST_OBJECT(element), error, NULL));
    g_error_free(error);
}

/* Sound is not decoded, and neither are frames past the limits. */
static gboolean should_decode(GstElement *bin, GstPad *pad, GstCaps *caps, NbPipeline *pipeline)
{
    GError *refusal = NULL;
    int width, height;

    if (gst_caps_get_size(caps) == 0)
        return TRUE;
    const GstStructure *format = gst_caps_get_structure(caps, 0);

    if (!atomic_exchange(&pipeline->has_type, TRUE))
        pipeline->is_picture = g_str_has_prefix(gst_structure_get_name(format), "image/");
    if (gst_structure_get_int(format, "width", &width) && width > 0 &&
        gst_structure_get_int(format, "height", &height) && height > 0 &&
        !nb_check_frame_size(width, height, &refusal)) {
        post_error(bin, refusal);
        return FALSE;
    }
    return !gst_structure_has_field(format, "channels");
}

static int select_element(GstElement *bin, GstPad *pad, GstCaps *caps, GstElementFactory *factory,
                          NbPipeline *pipeline)
{
    /* Each part is already one picture, and jpegparse would end the stream at a broken one. */
    if (pipeline->is_multipart && g_str_equal(GST_OBJECT_NAME(factory), "jpegparse"))
        return AUTOPLUG_SKIP;
    if (!nb_is_hardware_decoder(factory))
        return AUTOPLUG_TRY;
    pipeline->uses_hardware = !pipeline->software_only;
    return pipeline->software_only ? AUTOPLUG_SKIP : AUTOPLUG_TRY;
}

static void link_first_video(GstElement *bin, GstPad *pad, NbPipeline *pipeline)
{
    g_autoptr(GstPad) input = gst_element_get_static_pad(pipeline->convert, "sink");

    if (gst_pad_link(pad, input) == GST_PAD_LINK_OK && !pipeline->decoder)
        pipeline->decoder = nb_decoder_find(pad, pipeline->rate);
}

static void check_linked(GstElement *bin, NbPipeline *pipeline)
{
    if (!pipeline->decoder)
        post_error(bin, g_error_new(NB_ERROR, NB_ERROR_INVALID,
                                    "there is no video in it that GStreamer can decode"));
}

static GstPadProbeReturn count_received(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    ((NbPipeline *)data)->n_received++;
    return GST_PAD_PROBE_OK;
}

static gboolean watch_source_pad(GstElement *source, GstPad *pad, gpointer pipeline)
{
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
                      count_received, pipeline, NULL);
    return TRUE;
}

static void watch_source(GstElement *source, NbPipeline *pipeline)
{
    gst_element_foreach_src_pad(source, watch_source_pad, pipeline);
    g_signal_connect(source, "pad-added", G_CALLBACK(watch_source_pad), pipeline);
}

static GstPadProbeReturn read_answer(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    ((NbPipeline *)data)->is_pushed = nb_multipart_begin(pad, (GstBuffer **)&info->data);
    return GST_PAD_PROBE_REMOVE;
}

static void set_up_http(GstElement *source, NbPipeline *pipeline)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(source, "src");

    /* How long a camera may be silent depends on its pace, which NbVideo learns. */
    g_object_set(source, "timeout", 0, NULL);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, read_answer, pipeline, NULL);
}

static void set_up_source(GstElement *bin, GstElement *source, NbPipeline *pipeline)
{
    pipeline->source = source;
    if (pipeline->is_remote)
        watch_source(source, pipeline);
    if (g_str_equal(G_OBJECT_TYPE_NAME(source), "GstRTSPSrc"))
        g_object_set(source, "latency", RTSP_LATENCY_MS, NULL);
    if (g_str_equal(G_OBJECT_TYPE_NAME(source), "GstSoupHTTPSrc"))
        set_up_http(source, pipeline);
}

static gboolean is_endless(const NbPipeline *pipeline)
{
    gint64 size;

    if (pipeline->is_pushed)
        return TRUE;
    return pipeline->is_remote &&
           !(gst_element_query_duration(pipeline->source, GST_FORMAT_BYTES, &size) && size > 0);
}

static gboolean fetches_http(GstElement *element)
{
    return GST_IS_URI_HANDLER(element) &&
           g_strv_contains(gst_uri_handler_get_protocols(GST_URI_HANDLER(element)), "http");
}

/* A server's playlist could otherwise have the files and devices of this machine played. */
static void refuse_local_source(GstBin *bin, GstElement *element, const NbPipeline *pipeline)
{
    if (!fetches_http(pipeline->source) || !GST_IS_URI_HANDLER(element) || fetches_http(element))
        return;
    gst_element_set_locked_state(element, TRUE);
    post_error(GST_ELEMENT(bin), g_error_new(NB_ERROR, NB_ERROR_INVALID,
                                             "its playlist names something other than HTTP"));
}

static void set_up_element(GstBin *bin, GstBin *parent, GstElement *element, NbPipeline *pipeline)
{
    const char *class = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);

    if (g_str_equal(G_OBJECT_TYPE_NAME(element), "GstMultipartDemux")) {
        nb_multipart_set_up(element);
        pipeline->is_multipart = TRUE;
    }
    if (pipeline->is_adaptive)
        refuse_local_source(bin, element, pipeline);
    if (g_str_equal(G_OBJECT_TYPE_NAME(element), "GstMatroskaDemux"))
        pipeline->is_matroska = TRUE;
    if (class && strstr(class, "Adaptive")) {
        watch_source(element, pipeline);
        pipeline->is_adaptive = TRUE;
    }
    if (GST_IS_VIDEO_DECODER(element))
        nb_decoder_attach(element, pipeline->rate,
                          (pipeline->is_multipart || pipeline->is_picture) && is_endless(pipeline));
}

static char *make_uri(NbPipeline *pipeline, const char *location, GError **error)
{
    struct stat status;
    const gboolean exists = stat(location, &status) == 0;

    pipeline->is_remote = !exists && nb_is_uri(location);
    if (pipeline->is_remote)
        return nb_uri_escape_credentials(location);
    if (!exists || !S_ISFIFO(status.st_mode))
        return gst_filename_to_uri(location, error);
    /* filesrc cannot be stopped while it waits for a pipe's writer. */
    pipeline->pipe = open(location, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipeline->pipe >= 0)
        return g_strdup_printf("fd://%d", pipeline->pipe);
    g_set_error_literal(error, NB_ERROR, NB_ERROR_INVALID, g_strerror(errno));
    return NULL;
}

static gboolean build(NbPipeline *pipeline, const char *location, GError **error)
{
    GstBin *bin = GST_BIN(pipeline->bin);
    GstElement *decode, *flip, *sink;
    g_autofree char *uri = make_uri(pipeline, location, error);

    if (!uri || !(decode = nb_gst_add(bin, "uridecodebin", error)) ||
        !(pipeline->convert = nb_gst_add(bin, "videoconvert", error)) ||
        !(flip = nb_gst_add(bin, "videoflip", error)) ||
        !(sink = nb_gst_add(bin, "appsink", error)))
        return FALSE;
    g_autoptr(GstCaps) known = gst_caps_from_string(NB_VIDEO_CAPS);

    pipeline->sink = GST_APP_SINK(sink);
    g_object_set(decode, "uri", uri, NULL);
    g_object_set(flip, "video-direction", GST_VIDEO_ORIENTATION_AUTO, NULL);
    g_object_set(sink, "caps", known, "sync", FALSE, "max-buffers", MAX_WAITING_FRAMES,
                 "enable-last-sample", FALSE, NULL);
    g_signal_connect(decode, "source-setup", G_CALLBACK(set_up_source), pipeline);
    g_signal_connect(decode, "deep-element-added", G_CALLBACK(set_up_element), pipeline);
    g_signal_connect(decode, "autoplug-continue", G_CALLBACK(should_decode), pipeline);
    g_signal_connect(decode, "autoplug-select", G_CALLBACK(select_element), pipeline);
    g_signal_connect(decode, "pad-added", G_CALLBACK(link_first_video), pipeline);
    g_signal_connect(decode, "no-more-pads", G_CALLBACK(check_linked), pipeline);
    return gst_element_link_many(pipeline->convert, flip, sink, NULL) ||
           nb_fail(error, NB_ERROR_FAILED, "the decoding pipeline cannot be linked");
}

static gboolean start(NbPipeline *pipeline, GError **error)
{
    const GstStateChangeReturn paused = gst_element_set_state(pipeline->bin, GST_STATE_PAUSED);

    pipeline->is_realtime = paused == GST_STATE_CHANGE_NO_PREROLL;
    gst_app_sink_set_drop(pipeline->sink, pipeline->is_realtime);
    if (paused != GST_STATE_CHANGE_FAILURE &&
        gst_element_set_state(pipeline->bin, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return TRUE;
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline->bin), GST_MESSAGE_ERROR);

    if (!message)
        return nb_fail(error, NB_ERROR_INVALID, "it cannot be opened");
    g_propagate_error(error, nb_gst_message_error(message));
    return FALSE;
}

NbPipeline *nb_pipeline_new(const char *location, NbRate rate, gboolean software_only,
                            GError **error)
{
    if (!nb_gst_init(error))
        return NULL;
    NbPipeline *pipeline = g_atomic_rc_box_new0(NbPipeline);

    nb_decoders_prefer_hardware();
    pipeline->bin = gst_object_ref_sink(gst_pipeline_new(NULL));
    pipeline->rate = rate;
    pipeline->software_only = software_only;
    pipeline->pipe = -1;
    pipeline->stopped = g_async_queue_new();
    if (build(pipeline, location, error) && start(pipeline, error))
        return pipeline;
    nb_pipeline_free(pipeline, NULL);
    return NULL;
}

static void clear_pipeline(gpointer data)
{
    NbPipeline *pipeline = data;

    gst_object_unref(pipeline->bin);
    g_async_queue_unref(pipeline->stopped);
    if (pipeline->decoder)
        nb_decoder_unref(pipeline->decoder);
    if (pipeline->pipe >= 0)
        close(pipeline->pipe);
}

static void stop(GstElement *bin, gpointer data)
{
    NbPipeline *pipeline = data;

    gst_element_set_state(bin, GST_STATE_NULL);
    g_async_queue_push(pipeline->stopped, pipeline);
}

static void unref_pipeline(gpointer pipeline)
{
    g_atomic_rc_box_release_full(pipeline, clear_pipeline);
}

void nb_pipeline_free(NbPipeline *pipeline, NbDecodingStats *stats)
{
    if (!pipeline)
        return;
    /* A network source may never stop: rtpjitterbuffer 1.22 can hang if a server dies early. */
    if (pipeline->is_remote)
        gst_element_call_async(pipeline->bin, stop, g_atomic_rc_box_acquire(pipeline),
                               unref_pipeline);
    else
        stop(pipeline->bin, pipeline);
    g_async_queue_timeout_pop(pipeline->stopped, MAX_STOPPING_TIME);
    if (pipeline->decoder && stats)
        nb_decoder_add_stats(pipeline->decoder, stats);
    unref_pipeline(pipeline);
}

GstClockTime nb_pipeline_get_duration(const NbPipeline *pipeline)
{
    gint64 duration;

    return gst_element_query_duration(pipeline->bin, GST_FORMAT_TIME, &duration) && duration > 0
               ? duration
               : 0;
}

NbVideoKind nb_pipeline_find_kind(const NbPipeline *pipeline, gboolean is_first_frame)
{
    if (!pipeline->is_remote)
        return NB_VIDEO_RECORDING;
    if (pipeline->is_pushed)
        return NB_VIDEO_LIVE;
    if (pipeline->is_picture && is_first_frame)
        return NB_VIDEO_SNAPSHOT;
    /* A playlist has a size even if it is live, and a recording over RTSP has only a duration. */
    return (pipeline->is_adaptive || pipeline->is_realtime || is_endless(pipeline)) &&
                   !nb_pipeline_get_duration(pipeline)
               ? NB_VIDEO_LIVE
               : NB_VIDEO_RECORDING;
}
