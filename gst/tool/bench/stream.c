/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One nbclassify element between two bare pads. */
#include "tool/bench/stream.h"

#include "tool/gstreamer.h"

struct NbStream {
    GstElement *pipeline;
    GstPad *source, *sink;
    GstCaps *caps;
    guint64 n_frames;
    GstFlowReturn flow;
};

static GstFlowReturn discard(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    gst_buffer_unref(buffer);
    return GST_FLOW_OK;
}

static gboolean accept_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

static gboolean set_property(GQuark name, const GValue *value, gpointer element)
{
    gst_util_set_object_arg(element, g_quark_to_string(name), g_value_get_string(value));
    return TRUE;
}

static void configure(GstElement *element, const GstStructure *properties, const char *settings)
{
    g_auto(GStrv) words = g_strsplit_set(settings, " =", -1);

    gst_structure_foreach(properties, set_property, element);
    for (char **word = words; word[0] && word[1]; word += 2)
        gst_util_set_object_arg(G_OBJECT(element), word[0], word[1]);
}

static void link_pads(NbStream *stream, GstElement *element)
{
    g_autoptr(GstPad) input = gst_element_get_static_pad(element, "sink");
    g_autoptr(GstPad) output = gst_element_get_static_pad(element, "src");

    gst_pad_set_chain_function(stream->sink, discard);
    gst_pad_set_event_function(stream->sink, accept_event);
    gst_pad_link_full(stream->source, input, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_link_full(output, stream->sink, GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_set_active(stream->source, TRUE);
    gst_pad_set_active(stream->sink, TRUE);
}

NbStream *nb_stream_new(const NbWorkload *workload, const GstStructure *properties, GError **error,
                        const char *settings, ...)
{
    const GstVideoInfo info = nb_workload_info(workload);
    g_autoptr(NbStream) stream = g_new0(NbStream, 1);
    g_autofree char *text = NULL;
    GstElement *element;
    GstSegment segment;
    va_list args;

    stream->pipeline = gst_pipeline_new(NULL);
    stream->source = gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC));
    stream->sink = gst_object_ref_sink(gst_pad_new("sink", GST_PAD_SINK));
    stream->caps = gst_video_info_to_caps(&info);
    element = nb_gst_add(GST_BIN(stream->pipeline), "nbclassify", error);
    if (!element)
        return NULL;
    va_start(args, settings);
    text = g_strdup_vprintf(settings, args);
    va_end(args);
    configure(element, properties, text);
    link_pads(stream, element);
    gst_element_set_state(stream->pipeline, GST_STATE_PLAYING);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(stream->source, gst_event_new_stream_start("bench"));
    gst_pad_push_event(stream->source, gst_event_new_caps(stream->caps));
    gst_pad_push_event(stream->source, gst_event_new_segment(&segment));
    return nb_stream_check(stream, error) ? g_steal_pointer(&stream) : NULL;
}

void nb_stream_free(NbStream *stream)
{
    if (!stream)
        return;
    gst_element_set_state(stream->pipeline, GST_STATE_NULL);
    gst_object_unref(stream->pipeline);
    gst_object_unref(stream->source);
    gst_object_unref(stream->sink);
    gst_caps_unref(stream->caps);
    g_free(stream);
}

double nb_stream_push(NbStream *stream, GstBuffer *frame)
{
    GstBuffer *buffer = gst_buffer_copy(frame);
    GstFlowReturn flow;
    double started;

    GST_BUFFER_PTS(buffer) = stream->n_frames++ * GST_SECOND / 30;
    started = nb_now();
    flow = gst_pad_push(stream->source, buffer);
    stream->flow = MIN(stream->flow, flow);
    return nb_now() - started;
}

gboolean nb_stream_check(NbStream *stream, GError **error)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(stream->pipeline);
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING);

    if (message) {
        g_propagate_error(error, nb_gst_message_error(message));
        return FALSE;
    }
    return stream->flow == GST_FLOW_OK ||
           nb_fail(error, NB_ERROR_FAILED, "the element refused a frame: %s",
                   gst_flow_get_name(stream->flow));
}

GstAllocator *nb_stream_offer(NbStream *stream)
{
    g_autoptr(GstQuery) query = gst_query_new_allocation(stream->caps, FALSE);
    GstAllocator *allocator = NULL;

    gst_pad_peer_query(stream->source, query);
    if (gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    return allocator;
}

gboolean nb_streams_check(const GPtrArray *streams, GError **error)
{
    for (guint i = 0; i < streams->len; i++) {
        if (!nb_stream_check(streams->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}
