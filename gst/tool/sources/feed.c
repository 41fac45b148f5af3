/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a source again and again, and joins the connections' frames into one stream. */
#include "tool/sources/feed.h"

#include "tool/print.h"
#include "tool/sources/uri.h"

#include <gio/gio.h>

#define POLL_INTERVAL (G_TIME_SPAN_SECOND / 20)
#define FIRST_RETRY_DELAY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY_DELAY (8 * G_TIME_SPAN_SECOND)

/* Times that are not a GstClockTime are those of g_get_monotonic_time(). */
struct NbFeed {
    char *location, *name;
    NbFeedParams params;
    NbDecodingStats stats; /* Unless the caller keeps them. */
    gboolean live;
    guint64 n_frames;
    gint64 first_frame_at;
    GstClockTime pts, pts_offset;

    NbVideo *video;
    guint64 n_frames_before; /* This connection. */
    gint64 connect_at;
    gint64 lost_at, retry_delay; /* 0 while all is well. */

    /* A pool takes a buffer back only if no copy shares its memory, so this outlives the copy. */
    GstSample *original;
};

NbFeed *nb_feed_new(const char *location, const NbFeedParams *params)
{
    NbFeed *feed = g_new0(NbFeed, 1);

    feed->location = g_strdup(location);
    feed->name = nb_media_display_name(location);
    feed->params = *params;
    if (!params->video.stats)
        feed->params.video.stats = &feed->stats;
    feed->live = params->wait_at_start && nb_is_uri(location);
    return feed;
}

static void disconnect(NbFeed *feed)
{
    const guint64 n_before = feed->params.video.stats->damaged;

    g_clear_pointer(&feed->original, gst_sample_unref);
    g_clear_pointer(&feed->video, nb_video_free);
    const guint64 n_damaged = feed->params.video.stats->damaged - n_before;

    if (n_damaged && !feed->live)
        nb_message("%s: passed over %" G_GUINT64_FORMAT " damaged frame%s", feed->name, n_damaged,
                   n_damaged == 1 ? "" : "s");
}

void nb_feed_free(NbFeed *feed)
{
    if (!feed)
        return;
    disconnect(feed);
    g_free(feed->location);
    g_free(feed->name);
    g_free(feed);
}

static void report_change(const NbFeed *feed, const GError *cause)
{
    if (cause && feed->params.on_loss)
        feed->params.on_loss(cause, feed->params.video.data);
    if (cause)
        nb_message("%s; %s", cause->message, feed->n_frames ? "reconnecting" : "waiting for it");
    else
        nb_message("%s is %s", feed->name, feed->n_frames ? "back" : "there");
}

/* Sets the time of the next attempt. FALSE if there is to be none. */
static gboolean plan_retry(NbFeed *feed, const GError *cause)
{
    const double patience = feed->params.reconnect_seconds * G_TIME_SPAN_SECOND;
    const gint64 now = g_get_monotonic_time();
    const gboolean is_new = !feed->lost_at;

    if (is_new)
        feed->lost_at = now;
    const double left = patience - (double)(now - feed->lost_at);

    if (!feed->live || left <= 0)
        return FALSE;
    if (is_new)
        report_change(feed, cause);
    /* One frame and then silence may just be a very slow camera. */
    if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT) &&
        feed->n_frames == feed->n_frames_before + 1)
        feed->params.video.n_timeouts++;
    feed->retry_delay = CLAMP(2 * feed->retry_delay, FIRST_RETRY_DELAY, LAST_RETRY_DELAY);
    feed->connect_at = now + (gint64)MIN((double)feed->retry_delay, left);
    return TRUE;
}

static gboolean connect_when_due(NbFeed *feed, GError **error)
{
    const gint64 now = g_get_monotonic_time();

    feed->connect_at = MAX(feed->connect_at, now);
    for (gint64 left; (left = feed->connect_at - g_get_monotonic_time()) > 0;) {
        if (nb_video_is_stopped(&feed->params.video))
            return FALSE;
        g_usleep(MIN(left, POLL_INTERVAL));
    }
    feed->n_frames_before = feed->n_frames;
    feed->video = nb_video_open_full(feed->location, &feed->params.video, error);
    return feed->video != NULL;
}

/* Each connection has times of its own, so its first frame is placed by this machine's clock. */
static void join_times(NbFeed *feed, GstClockTime pts)
{
    const gint64 now = g_get_monotonic_time();

    if (feed->n_frames == 0) {
        feed->first_frame_at = now - (gint64)(pts / GST_USECOND);
        return;
    }
    const GstClockTime elapsed = (GstClockTime)(now - feed->first_frame_at) * GST_USECOND;

    feed->pts_offset = MAX(elapsed, feed->pts + GST_MSECOND) - pts;
}

static void stamp_live(NbFeed *feed, GstBuffer *buffer)
{
    g_autoptr(GstCaps) unix_time = gst_caps_new_empty_simple("timestamp/x-unix");
    const gboolean has_time = GST_BUFFER_PTS_IS_VALID(buffer);
    const GstClockTime pts = has_time ? GST_BUFFER_PTS(buffer) : 0;

    if (feed->n_frames == feed->n_frames_before || !has_time)
        join_times(feed, pts);
    GST_BUFFER_PTS(buffer) = feed->pts = pts + feed->pts_offset;
    GST_BUFFER_OFFSET(buffer) = feed->n_frames;
    if (!gst_buffer_get_reference_timestamp_meta(buffer, NULL))
        gst_buffer_add_reference_timestamp_meta(
            buffer, unix_time, (GstClockTime)g_get_real_time() * GST_USECOND, GST_CLOCK_TIME_NONE);
}

/* As videorate would, so that what counts time in frames keeps the pace. */
static GstCaps *lower_rate(GstCaps *caps, GstBuffer *buffer, double fps)
{
    int n = 0, d = 1;

    gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &n, &d);
    if (fps == 0 || (n > 0 && n <= fps * d))
        return gst_caps_ref(caps);
    GstCaps *lower = gst_caps_copy(caps);

    gst_util_double_to_fraction(fps, &n, &d);
    gst_caps_set_simple(lower, "framerate", GST_TYPE_FRACTION, n, d, NULL);
    GST_BUFFER_DURATION(buffer) = (GstClockTime)(GST_SECOND / fps);
    return lower;
}

static GstSample *hand_over(NbFeed *feed)
{
    const NbVideoKind kind = nb_video_kind(feed->video);
    g_autoptr(GstBuffer) buffer = gst_buffer_copy(gst_sample_get_buffer(feed->original));
    g_autoptr(GstCaps) caps =
        lower_rate(gst_sample_get_caps(feed->original), buffer, feed->params.video.rate.fps);

    /* A camera that comes back with a still, such as "no signal", is still live. */
    if (kind == NB_VIDEO_SNAPSHOT)
        feed->live = feed->params.video.rate.fps > 0 || (feed->live && feed->n_frames > 0);
    else
        feed->live = kind == NB_VIDEO_LIVE;
    GST_BUFFER_PTS(buffer) = gst_segment_to_stream_time(gst_sample_get_segment(feed->original),
                                                        GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
    if (feed->live)
        stamp_live(feed, buffer);
    if (feed->lost_at) {
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
        report_change(feed, NULL);
    }
    feed->lost_at = feed->retry_delay = 0;
    feed->n_frames++;
    return gst_sample_new(buffer, caps, NULL, NULL);
}

GstSample *nb_feed_next(NbFeed *feed, GError **error)
{
    const double fps = feed->params.video.rate.fps;

    for (;;) {
        g_autoptr(GError) failure = NULL;

        g_clear_pointer(&feed->original, gst_sample_unref);
        if (feed->video || connect_when_due(feed, &failure))
            feed->original = nb_video_next_sample(feed->video, &failure);
        if (feed->original)
            return hand_over(feed);
        if (nb_video_is_stopped(&feed->params.video) || !(failure || feed->live))
            return NULL;
        const gboolean is_polled =
            !failure && fps > 0 && nb_video_kind(feed->video) == NB_VIDEO_SNAPSHOT;

        disconnect(feed);
        if (is_polled) {
            feed->connect_at += (gint64)(G_TIME_SPAN_SECOND / fps);
            continue;
        }
        if (!failure)
            g_set_error(&failure, NB_ERROR, NB_ERROR_FAILED, "%s: the stream ended", feed->name);
        if (!plan_retry(feed, failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

gboolean nb_feed_is_live(const NbFeed *feed)
{
    return feed->live;
}

double nb_feed_progress(const NbFeed *feed)
{
    return feed->video ? nb_video_progress(feed->video) : 0;
}
