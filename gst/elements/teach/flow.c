/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How frames and models go through nbteach, and how it holds a frame still.
 *
 * A pause must keep frames coming, or marks and the map would not be redrawn. A live source cannot
 * wait, so each of its frames is replaced by the held one. Any other source is made to wait: the
 * held frame is repeated with its own timestamp, and the segment moves it ever later. */
#include "elements/teach/flow.h"

#include "elements/caps.h"
#include "video/events.h"

#define REPEAT_INTERVAL (40 * GST_MSECOND)

void nb_flow_warn(NbFlow *flow, const GError *error)
{
    if (error)
        GST_ELEMENT_WARNING(flow->element, RESOURCE, FAILED, ("%s", error->message), (NULL));
}

static void post(NbFlow *flow, GstStructure *fields)
{
    gst_element_post_message(flow->element,
                             gst_message_new_element(GST_OBJECT(flow->element), fields));
}

void nb_flow_announce(NbFlow *flow, const char *action)
{
    post(flow, gst_structure_new("nbteach", "action", G_TYPE_STRING, action, NULL));
}

static GstFlowReturn fail(NbFlow *flow, const GError *error)
{
    GST_ELEMENT_ERROR(flow->element, STREAM, FORMAT, ("%s", error->message), (NULL));
    return GST_FLOW_ERROR;
}

/* Returns the new delay. */
static GstClockTime add_delay(NbFlow *flow, GstClockTimeDiff more)
{
    GST_OBJECT_LOCK(flow->element);
    GstClockTime delay = flow->delay += more;
    GST_OBJECT_UNLOCK(flow->element);
    return delay;
}

/* A fit that failed leaves the last model at work. */
static void send_new_model(NbFlow *flow)
{
    g_auto(NbFit) fit = {0};

    if (!nb_session_get_fit(flow->session, flow->sent_serial, &fit))
        return;
    nb_flow_warn(flow, fit.error);
    if (!fit.error || flow->sent_serial == 0)
        gst_pad_push_event(flow->src, nb_model_event_new(fit.model));
    flow->sent_serial = fit.serial;
    if (!fit.error)
        post(flow, gst_structure_new("nbteach", "action", G_TYPE_STRING, "model", "examples",
                                     G_TYPE_UINT, fit.n_examples, "classes", G_TYPE_UINT,
                                     fit.model ? fit.model->n_classes : 0, "draft", G_TYPE_BOOLEAN,
                                     fit.draft, NULL));
}

static GstFlowReturn push(NbFlow *flow, GstBuffer *buffer)
{
    send_new_model(flow);
    return gst_pad_push(flow->src, buffer);
}

static gboolean is_paused(NbFlow *flow)
{
    g_mutex_lock(&flow->session->lock);
    gboolean paused = flow->session->controls.paused && !flow->session->quitting;
    g_mutex_unlock(&flow->session->lock);
    return paused;
}

static gboolean is_quitting(NbFlow *flow)
{
    g_mutex_lock(&flow->session->lock);
    gboolean quitting = flow->session->quitting;
    g_mutex_unlock(&flow->session->lock);
    return quitting;
}

static gboolean is_live(NbFlow *flow)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = FALSE;

    if (gst_pad_peer_query(flow->sink, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    return live;
}

static GstEvent *delayed_segment(NbFlow *flow, GstClockTime delay)
{
    GstSegment segment = flow->segment;

    if (segment.format == GST_FORMAT_TIME)
        segment.base += delay;
    return gst_event_new_segment(&segment);
}

/* It keeps its own pace, since a sink need not. A flush or a stop ends it by refusing a push. */
static GstFlowReturn repeat_while_paused(NbFlow *flow)
{
    const gint64 interval = GST_TIME_AS_USECONDS(REPEAT_INTERVAL);
    GstFlowReturn status = GST_FLOW_OK;
    gint64 due = g_get_monotonic_time();
    GstBuffer *held;

    while (status == GST_FLOW_OK && is_paused(flow) && (held = nb_session_present(flow->session))) {
        GST_BUFFER_DURATION(held) = REPEAT_INTERVAL;
        GST_BUFFER_FLAG_UNSET(held, GST_BUFFER_FLAG_DISCONT);
        gst_pad_push_event(flow->src, delayed_segment(flow, add_delay(flow, REPEAT_INTERVAL)));
        status = push(flow, held);

        const gint64 now = g_get_monotonic_time();

        due = MAX(due + interval, now - interval);
        if (due > now && status == GST_FLOW_OK)
            g_usleep(due - now);
    }
    return status;
}

/* After a seek the frames cannot be counted, so the first one's number comes from its time. */
static guint64 number_frame(NbFlow *flow, GstBuffer *buffer)
{
    if (flow->has_sought && flow->segment.format == GST_FORMAT_TIME && flow->info.fps_n > 0) {
        GstClockTime time =
            gst_segment_to_stream_time(&flow->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));

        if (GST_CLOCK_TIME_IS_VALID(time))
            flow->next_frame =
                gst_util_uint64_scale_round(time, flow->info.fps_n, flow->info.fps_d * GST_SECOND);
    }
    flow->has_sought = FALSE;
    return flow->next_frame++;
}

static const char *get_file(const NbFlow *flow)
{
    const char *file = NULL;

    if (flow->source)
        nb_source_event_parse(flow->source, &file, NULL);
    return file && *file ? file : NULL;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *input)
{
    NbFlow *flow = gst_pad_get_element_private(pad);
    g_autoptr(GstBuffer) buffer = input;
    g_autoptr(GError) warning = NULL;
    g_autoptr(GError) error = NULL;
    const guint64 number = number_frame(flow, buffer);
    GstFlowReturn status = GST_FLOW_OK;

    if (GST_VIDEO_INFO_FORMAT(&flow->info) == GST_VIDEO_FORMAT_UNKNOWN)
        return GST_FLOW_NOT_NEGOTIATED;
    if (is_paused(flow) && is_live(flow)) {
        GstBuffer *held = nb_session_present(flow->session);

        if (held) {
            gst_buffer_copy_into(held, buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
            return push(flow, held);
        }
    } else {
        status = repeat_while_paused(flow);
    }
    if (status != GST_FLOW_OK || is_quitting(flow))
        return status != GST_FLOW_OK ? status : GST_FLOW_EOS;
    if (!nb_session_set_frame(flow->session, g_steal_pointer(&buffer), &flow->info, get_file(flow),
                              number, &warning, &error))
        return fail(flow, error);
    nb_flow_warn(flow, warning);
    return push(flow, nb_session_present(flow->session));
}

static gboolean set_caps(NbFlow *flow, GstEvent *event)
{
    g_autoptr(GError) error = NULL;
    GstVideoInfo info;
    GstCaps *caps;

    gst_event_parse_caps(event, &caps);
    if (!nb_caps_parse(&info, caps, &error)) {
        fail(flow, error);
        return FALSE;
    }
    if (!gst_video_info_is_equal(&info, &flow->info))
        nb_session_drop_frame(flow->session);
    flow->info = info;
    return TRUE;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    NbFlow *flow = gst_pad_get_element_private(pad);

    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS && !set_caps(flow, event)) {
        gst_event_unref(event);
        return FALSE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        nb_session_drop_frame(flow->session);
        add_delay(flow, -(GstClockTimeDiff)add_delay(flow, 0));
        flow->has_sought = TRUE;
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        const guint32 seqnum = gst_event_get_seqnum(event);

        gst_event_copy_segment(event, &flow->segment);
        gst_event_take(&event, delayed_segment(flow, add_delay(flow, 0)));
        gst_event_set_seqnum(event, seqnum);
    } else if (nb_source_event_parse(event, NULL, &flow->next_frame)) {
        gst_event_replace(&flow->source, event);
    }
    return gst_pad_event_default(pad, parent, event);
}

static gboolean navigate(NbFlow *flow, GstEvent *event)
{
    static const char *const actions[] = {[NB_COMMAND_TEACH] = "teach",
                                          [NB_COMMAND_UNDO] = "undo",
                                          [NB_COMMAND_SAVE] = "save",
                                          [NB_COMMAND_QUIT] = "quit"};
    g_autoptr(GError) error = NULL;
    const NbCommand command = nb_session_navigate(flow->session, event, &error);

    nb_flow_warn(flow, error);
    if (actions[command] && (!error || command == NB_COMMAND_QUIT))
        nb_flow_announce(flow, actions[command]);
    return command != NB_COMMAND_NONE;
}

static gboolean src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    NbFlow *flow = gst_pad_get_element_private(pad);

    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION && navigate(flow, event)) {
        gst_event_unref(event);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
        event = gst_event_make_writable(event);
        gst_event_set_running_time_offset(event, gst_event_get_running_time_offset(event) -
                                                     (gint64)add_delay(flow, 0));
    }
    return gst_pad_event_default(pad, parent, event);
}

/* The frame that is pointed at is one more than downstream has counted with. */
static void ask_for_another_buffer(GstQuery *query)
{
    for (guint i = 0; i < gst_query_get_n_allocation_pools(query); i++) {
        g_autoptr(GstBufferPool) pool = NULL;
        guint size, least, most;

        gst_query_parse_nth_allocation_pool(query, i, &pool, &size, &least, &most);
        gst_query_set_nth_allocation_pool(query, i, pool, size, least + 1, most ? most + 1 : 0);
    }
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    NbFlow *flow = gst_pad_get_element_private(pad);
    const gboolean is_allocation = GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION;

    if (is_allocation || GST_QUERY_TYPE(query) == GST_QUERY_DRAIN)
        nb_session_detach_frame(flow->session);
    if (!gst_pad_query_default(pad, parent, query))
        return FALSE;
    if (is_allocation)
        ask_for_another_buffer(query);
    return TRUE;
}

static GstPad *new_pad(NbFlow *flow, const char *name)
{
    GstPad *pad =
        gst_pad_new_from_template(gst_element_get_pad_template(flow->element, name), name);

    gst_pad_set_element_private(pad, flow);
    GST_PAD_SET_PROXY_CAPS(pad);
    GST_PAD_SET_PROXY_ALLOCATION(pad);
    return pad;
}

void nb_flow_init(NbFlow *flow, GstElement *element, NbSession *session)
{
    flow->element = element;
    flow->session = session;
    flow->sink = new_pad(flow, "sink");
    flow->src = new_pad(flow, "src");
    gst_pad_set_chain_function(flow->sink, chain);
    gst_pad_set_event_function(flow->sink, sink_event);
    gst_pad_set_query_function(flow->sink, sink_query);
    gst_pad_set_event_function(flow->src, src_event);
    gst_element_add_pad(element, flow->sink);
    gst_element_add_pad(element, flow->src);
}

void nb_flow_reset(NbFlow *flow)
{
    gst_clear_event(&flow->source);
    gst_video_info_init(&flow->info);
    gst_segment_init(&flow->segment, GST_FORMAT_TIME);
    flow->next_frame = flow->sent_serial = flow->delay = 0;
    flow->has_sought = FALSE;
}
