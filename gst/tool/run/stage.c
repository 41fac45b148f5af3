/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds a bin between two pads of its own. */
#include "tool/run/stage.h"

#include "base/error.h"
#include "tool/gstreamer.h"
#include "tool/print.h"

struct NbStage {
    GstElement *pipeline;
    GstBus *bus;
    GstPad *inlet, *outlet;
    GstCaps *caps;
    GQueue events, buffers;
};

static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return gst_pad_query_default(pad, parent, query);
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
    return TRUE;
}

static gboolean accept_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    gst_event_unref(event);
    return TRUE;
}

static GstFlowReturn keep_buffer(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    NbStage *stage = gst_pad_get_element_private(pad);

    g_queue_push_tail(&stage->buffers, buffer);
    return GST_FLOW_OK;
}

static void link_pads(NbStage *stage, GstElement *bin)
{
    static GstStaticPadTemplate any_caps =
        GST_STATIC_PAD_TEMPLATE("outlet", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
    g_autoptr(GstPad) sink = gst_element_get_static_pad(bin, "sink");
    g_autoptr(GstPad) source = gst_element_get_static_pad(bin, "src");

    stage->inlet = gst_object_ref_sink(gst_pad_new("inlet", GST_PAD_SRC));
    gst_pad_set_query_function(stage->inlet, answer_query);
    gst_pad_set_active(stage->inlet, TRUE);
    gst_pad_link_full(stage->inlet, sink, GST_PAD_LINK_CHECK_NOTHING);

    stage->outlet = gst_object_ref_sink(gst_pad_new_from_static_template(&any_caps, "outlet"));
    gst_pad_set_element_private(stage->outlet, stage);
    gst_pad_set_event_function(stage->outlet, accept_event);
    gst_pad_set_chain_function(stage->outlet, keep_buffer);
    gst_pad_set_active(stage->outlet, TRUE);
    if (source)
        gst_pad_link_full(source, stage->outlet, GST_PAD_LINK_CHECK_NOTHING);
}

NbStage *nb_stage_new(const char *description, GError **error)
{
    GstElement *bin = gst_parse_bin_from_description_full(description, TRUE, NULL,
                                                          GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!bin) {
        nb_gst_advise(error);
        return NULL;
    }

    NbStage *stage = g_new0(NbStage, 1);
    stage->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    stage->bus = gst_element_get_bus(stage->pipeline);
    gst_bin_add(GST_BIN(stage->pipeline), bin);
    link_pads(stage, bin);
    return stage;
}

void nb_stage_free(NbStage *stage)
{
    if (!stage)
        return;
    gst_element_set_state(stage->pipeline, GST_STATE_NULL);
    gst_bus_set_flushing(stage->bus, TRUE);
    gst_object_unref(stage->pipeline);
    gst_object_unref(stage->bus);
    gst_object_unref(stage->inlet);
    gst_object_unref(stage->outlet);
    gst_clear_caps(&stage->caps);
    g_queue_clear_full(&stage->events, (GDestroyNotify)gst_event_unref);
    g_queue_clear_full(&stage->buffers, (GDestroyNotify)gst_buffer_unref);
    g_free(stage);
}

GObject *nb_stage_get(NbStage *stage, const char *name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(stage->pipeline), name);

    return G_OBJECT(element);
}

/* Reads messages until an error, the end of the stream, or `timeout` without one. */
static gboolean read_bus(NbStage *stage, GstClockTime timeout, GError **error)
{
    const GstMessageType types = GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_EOS;

    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(stage->bus, timeout, types);

        if (!message || GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
            return TRUE;
        g_autoptr(GError) carried = nb_gst_message_error(message);
        const gboolean wrong_property =
            g_error_matches(carried, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
            return nb_fail(error, wrong_property ? NB_ERROR_USAGE : NB_ERROR_FAILED, "%s",
                           carried->message);
        nb_message("%s", carried->message);
    }
}

gboolean nb_stage_start(NbStage *stage, GError **error)
{
    /* A failed change of state must not flush the message that explains it. */
    gst_pipeline_set_auto_flush_bus(GST_PIPELINE(stage->pipeline), FALSE);
    const GstStateChangeReturn change = gst_element_set_state(stage->pipeline, GST_STATE_PLAYING);

    if (!read_bus(stage, 0, error))
        return FALSE;
    if (change == GST_STATE_CHANGE_FAILURE)
        return nb_fail(error, NB_ERROR_FAILED, "an element did not start");
    gst_pad_push_event(stage->inlet, gst_event_new_stream_start("nbclassify"));
    return TRUE;
}

void nb_stage_send(NbStage *stage, GstEvent *event)
{
    g_queue_push_tail(&stage->events, event);
}

static void push_events(NbStage *stage, GstCaps *caps)
{
    if (!stage->caps || !gst_caps_is_equal(stage->caps, caps))
        gst_pad_push_event(stage->inlet, gst_event_new_caps(caps));
    if (!stage->caps) {
        GstSegment segment;

        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_pad_push_event(stage->inlet, gst_event_new_segment(&segment));
    }
    gst_caps_replace(&stage->caps, caps);
    while (!g_queue_is_empty(&stage->events))
        gst_pad_push_event(stage->inlet, g_queue_pop_head(&stage->events));
}

gboolean nb_stage_push(NbStage *stage, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    push_events(stage, caps);
    const GstFlowReturn flow = gst_pad_push(stage->inlet, buffer);

    /* An element with a thread of its own may post its reason a moment later. */
    if (!read_bus(stage, flow == GST_FLOW_OK ? 0 : GST_SECOND / 5, error))
        return FALSE;
    if (flow != GST_FLOW_OK)
        return nb_fail(error, NB_ERROR_FAILED, "a frame was refused: %s", gst_flow_get_name(flow));
    return TRUE;
}

GstBuffer *nb_stage_pop(NbStage *stage)
{
    return g_queue_pop_head(&stage->buffers);
}

gboolean nb_stage_drain(NbStage *stage, GError **error)
{
    const gboolean sent = gst_pad_push_event(stage->inlet, gst_event_new_eos());

    if (!read_bus(stage, sent ? GST_CLOCK_TIME_NONE : 0, error))
        return FALSE;
    return sent || nb_fail(error, NB_ERROR_FAILED, "the end of the stream was refused");
}
