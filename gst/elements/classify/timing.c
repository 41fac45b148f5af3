/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream's times: when each frame was made, and whether it comes too late to classify. */
#include "elements/classify/timing.h"

#define NTP_TO_UNIX (G_GUINT64_CONSTANT(2208988800) * GST_SECOND)

/* Sinks that write files or feed applications send no QoS, so a live frame is also late once it is
 * this much older than the latency. */
#define LIVE_SLACK (250 * GST_MSECOND)

/* However late downstream says that frames are, one is classified this often. */
#define LONGEST_REUSE GST_SECOND

/* For streams with neither timestamps nor a frame rate. */
#define ASSUMED_FRAME_SECONDS 0.04

void nb_timing_restart(NbTiming *timing)
{
    GST_OBJECT_LOCK(timing->element);
    timing->asked = FALSE;
    timing->earliest = 0;
    GST_OBJECT_UNLOCK(timing->element);
}

void nb_timing_observe(NbTiming *timing, GstEvent *event)
{
    GST_OBJECT_LOCK(timing->element);
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
        GstClockTimeDiff lateness;
        GstClockTime time;
        gst_event_parse_qos(event, NULL, NULL, &lateness, &time);
        timing->earliest = lateness > 0 && GST_CLOCK_TIME_IS_VALID(time) ? time + lateness : 0;
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY) {
        gst_event_parse_latency(event, &timing->latency);
        timing->asked = FALSE;
    }
    GST_OBJECT_UNLOCK(timing->element);
}

static void ask_upstream(NbTiming *timing)
{
    GST_OBJECT_LOCK(timing->element);
    const gboolean asked = timing->asked;
    timing->asked = TRUE;
    GST_OBJECT_UNLOCK(timing->element);
    if (asked)
        return;

    g_autoptr(GstQuery) query = gst_query_new_latency();
    timing->live = FALSE;
    if (gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(timing->element), query))
        gst_query_parse_latency(query, &timing->live, &timing->upstream_latency, NULL);
}

static GstClockTime get_age(NbTiming *timing)
{
    ask_upstream(timing);
    if (!timing->live || !GST_CLOCK_TIME_IS_VALID(timing->running_time))
        return GST_CLOCK_TIME_NONE;
    const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(timing->element));
    return GST_CLOCK_TIME_IS_VALID(now) ? now - MIN(now, timing->running_time) : now;
}

/* The time that the source itself gave the frame; 0 if none. */
static gint64 get_reference_utc(GstBuffer *buffer)
{
    const GstReferenceTimestampMeta *meta;
    gpointer state = NULL;
    while ((meta = (GstReferenceTimestampMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE))) {
        if (gst_caps_get_size(meta->reference) == 0)
            continue;
        const GstStructure *clock = gst_caps_get_structure(meta->reference, 0);
        if (gst_structure_has_name(clock, "timestamp/x-unix"))
            return (gint64)(meta->timestamp / GST_USECOND);
        if (gst_structure_has_name(clock, "timestamp/x-ntp") && meta->timestamp > NTP_TO_UNIX)
            return (gint64)((meta->timestamp - NTP_TO_UNIX) / GST_USECOND);
    }
    return 0;
}

NbStamp nb_timing_stamp(NbTiming *timing, GstBuffer *buffer, guint64 frame)
{
    const GstSegment *segment = &timing->element->segment;
    NbStamp stamp = {
        .frame = frame, .pts = GST_BUFFER_PTS(buffer), .utc = get_reference_utc(buffer)};
    timing->running_time = GST_CLOCK_TIME_NONE;
    if (segment->format == GST_FORMAT_TIME) {
        timing->running_time = gst_segment_to_running_time(segment, GST_FORMAT_TIME, stamp.pts);
        stamp.pts = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, stamp.pts);
    }
    timing->age = get_age(timing);
    if (stamp.utc == 0 && timing->live) {
        const GstClockTime age = GST_CLOCK_TIME_IS_VALID(timing->age) ? timing->age : 0;
        stamp.utc = g_get_real_time() - (gint64)(age / GST_USECOND);
    }
    return stamp;
}

gboolean nb_timing_is_late(NbTiming *timing)
{
    if (!GST_CLOCK_TIME_IS_VALID(timing->running_time))
        return FALSE;
    GST_OBJECT_LOCK(timing->element);
    const gboolean reported = timing->running_time < timing->earliest;
    /* The pipeline's latency counts only sinks that sync, so it may be less than upstream's. */
    const GstClockTime latency = MAX(timing->latency, timing->upstream_latency);
    const gboolean old = GST_CLOCK_TIME_IS_VALID(timing->age) && timing->age > latency + LIVE_SLACK;
    GST_OBJECT_UNLOCK(timing->element);
    if (!(reported || old) || !gst_base_transform_is_qos_enabled(timing->element))
        return FALSE;

    /* Once classifying takes under half of the time, it is not what holds the stream up. */
    const GstClockTime rest = reported ? MAX(timing->took, LONGEST_REUSE) : timing->took;
    return gst_util_get_timestamp() - timing->finished < rest;
}

void nb_timing_post_qos(const NbTiming *timing, GstBuffer *buffer, const NbStamp *stamp)
{
    gst_element_post_message(
        GST_ELEMENT(timing->element),
        gst_message_new_qos(GST_OBJECT(timing->element), timing->live, timing->running_time,
                            stamp->pts, GST_BUFFER_PTS(buffer), GST_BUFFER_DURATION(buffer)));
}

double nb_timing_get_elapsed(const NbTiming *timing, const NbStamp *stamp, const GstVideoInfo *info)
{
    const GstClockTime now = stamp->pts, last = timing->last_pts;
    if (GST_CLOCK_TIME_IS_VALID(now) && GST_CLOCK_TIME_IS_VALID(last) && now != last)
        return (double)(MAX(now, last) - MIN(now, last)) / GST_SECOND;
    const double frames = (double)(stamp->frame - timing->last_frame);
    return frames * (info->fps_n > 0 ? (double)info->fps_d / info->fps_n : ASSUMED_FRAME_SECONDS);
}

GstClockTime nb_timing_finish(NbTiming *timing, const NbStamp *stamp, GstClockTime started)
{
    timing->last_pts = stamp->pts;
    timing->last_frame = stamp->frame;
    timing->finished = gst_util_get_timestamp();
    timing->took = timing->finished - started;
    return timing->took;
}
