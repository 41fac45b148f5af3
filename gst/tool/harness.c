/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds elements between two pads of its own. GstHarness does so too, but aborts where they fail.
 */
#include "tool/harness.h"

#include "base/error.h"
#include "tool/gstreamer.h"
#include "tool/print.h"

struct NbHarness {
    GstElement *pipeline;
    GstBus *bus;
    GstPad *srcpad, *sinkpad;
    GstCaps *caps;
    GQueue events, buffers;
    gboolean strict;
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
    NbHarness *harness = gst_pad_get_element_private(pad);

    g_queue_push_tail(&harness->buffers, buffer);
    return GST_FLOW_OK;
}

static void link_pads(NbHarness *harness, GstBin *bin)
{
    static GstStaticPadTemplate any_caps =
        GST_STATIC_PAD_TEMPLATE("sinkpad", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
    g_autoptr(GstPad) sink = gst_bin_find_unlinked_pad(bin, GST_PAD_SINK);
    g_autoptr(GstPad) source = gst_bin_find_unlinked_pad(bin, GST_PAD_SRC);

    harness->srcpad = gst_object_ref_sink(gst_pad_new("srcpad", GST_PAD_SRC));
    gst_pad_set_query_function(harness->srcpad, answer_query);
    gst_pad_set_active(harness->srcpad, TRUE);
    gst_pad_link_full(harness->srcpad, sink, GST_PAD_LINK_CHECK_NOTHING);

    harness->sinkpad = gst_object_ref_sink(gst_pad_new_from_static_template(&any_caps, "sinkpad"));
    gst_pad_set_element_private(harness->sinkpad, harness);
    gst_pad_set_event_function(harness->sinkpad, accept_event);
    gst_pad_set_chain_function(harness->sinkpad, keep_buffer);
    gst_pad_set_active(harness->sinkpad, TRUE);
    if (source)
        gst_pad_link_full(source, harness->sinkpad, GST_PAD_LINK_CHECK_NOTHING);
}

NbHarness *nb_harness_new(const char *description, GError **error)
{
    GstElement *elements = gst_parse_launch_full(
        description, NULL, GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_PLACE_IN_BIN, error);

    if (!elements) {
        nb_gst_advise(error);
        return NULL;
    }

    NbHarness *harness = g_new0(NbHarness, 1);
    harness->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    harness->bus = gst_element_get_bus(harness->pipeline);
    gst_bin_add(GST_BIN(harness->pipeline), elements);
    link_pads(harness, GST_BIN(harness->pipeline));
    return harness;
}

void nb_harness_free(NbHarness *harness)
{
    if (!harness)
        return;
    gst_element_set_state(harness->pipeline, GST_STATE_NULL);
    gst_bus_set_flushing(harness->bus, TRUE);
    gst_object_unref(harness->pipeline);
    gst_object_unref(harness->bus);
    gst_object_unref(harness->srcpad);
    gst_object_unref(harness->sinkpad);
    gst_clear_caps(&harness->caps);
    g_queue_clear_full(&harness->events, (GDestroyNotify)gst_event_unref);
    g_queue_clear_full(&harness->buffers, (GDestroyNotify)gst_buffer_unref);
    g_free(harness);
}

GObject *nb_harness_get(NbHarness *harness, const char *name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(harness->pipeline), name);

    return G_OBJECT(element);
}

GstPad *nb_harness_get_pad(NbHarness *harness)
{
    return harness->srcpad;
}

void nb_harness_fail_on_warnings(NbHarness *harness)
{
    harness->strict = TRUE;
}

/* Reads messages until an error, the end of the stream, or `timeout` without one. */
static gboolean read_bus(NbHarness *harness, GstClockTime timeout, GError **error)
{
    const GstMessageType types = GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_EOS;

    for (;;) {
        g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(harness->bus, timeout, types);

        if (!message || GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
            return TRUE;
        g_autoptr(GError) carried = nb_gst_message_error(message);
        const gboolean wrong_property =
            g_error_matches(carried, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR || harness->strict)
            return nb_fail(error, wrong_property ? NB_ERROR_USAGE : NB_ERROR_FAILED, "%s",
                           carried->message);
        nb_message("%s", carried->message);
    }
}

gboolean nb_harness_start(NbHarness *harness, GError **error)
{
    /* A failed change of state must not flush the message that explains it. */
    gst_pipeline_set_auto_flush_bus(GST_PIPELINE(harness->pipeline), FALSE);
    const GstStateChangeReturn change = gst_element_set_state(harness->pipeline, GST_STATE_PLAYING);

    if (!read_bus(harness, 0, error))
        return FALSE;
    if (change == GST_STATE_CHANGE_FAILURE)
        return nb_fail(error, NB_ERROR_FAILED, "an element did not start");
    gst_pad_push_event(harness->srcpad, gst_event_new_stream_start("nbclassify"));
    return TRUE;
}

void nb_harness_send(NbHarness *harness, GstEvent *event)
{
    g_queue_push_tail(&harness->events, event);
}

void nb_harness_set_caps(NbHarness *harness, GstCaps *caps)
{
    if (!harness->caps || !gst_caps_is_equal(harness->caps, caps))
        gst_pad_push_event(harness->srcpad, gst_event_new_caps(caps));
    if (!harness->caps) {
        GstSegment segment;

        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_pad_push_event(harness->srcpad, gst_event_new_segment(&segment));
    }
    gst_caps_replace(&harness->caps, caps);
}

gboolean nb_harness_check(NbHarness *harness, GstFlowReturn flow, GError **error)
{
    /* An element with a thread of its own may post its reason a moment later. */
    if (!read_bus(harness, flow == GST_FLOW_OK ? 0 : GST_SECOND / 5, error))
        return FALSE;
    return flow == GST_FLOW_OK ||
           nb_fail(error, NB_ERROR_FAILED, "a frame was refused: %s", gst_flow_get_name(flow));
}

gboolean nb_harness_push(NbHarness *harness, GstCaps *caps, GstBuffer *buffer, GError **error)
{
    nb_harness_set_caps(harness, caps);
    while (!g_queue_is_empty(&harness->events))
        gst_pad_push_event(harness->srcpad, g_queue_pop_head(&harness->events));
    return nb_harness_check(harness, gst_pad_push(harness->srcpad, buffer), error);
}

GstBuffer *nb_harness_pop(NbHarness *harness)
{
    return g_queue_pop_head(&harness->buffers);
}

GstCaps *nb_harness_get_output_caps(NbHarness *harness)
{
    return gst_pad_get_current_caps(harness->sinkpad);
}

gboolean nb_harness_drain(NbHarness *harness, GError **error)
{
    const gboolean sent = gst_pad_push_event(harness->srcpad, gst_event_new_eos());
    const gboolean has_sink = !gst_pad_is_linked(harness->sinkpad);

    if (!read_bus(harness, sent && has_sink ? GST_CLOCK_TIME_NONE : 0, error))
        return FALSE;
    return sent || nb_fail(error, NB_ERROR_FAILED, "the end of the stream was refused");
}
