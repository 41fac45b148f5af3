/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each input's frames into the runner, and reconnects to live sources. */
#include "tool/run/run.h"

#include "tool/print.h"
#include "tool/program.h"
#include "tool/run/runner.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"
#include "tool/still-sample.h"

#define FIRST_RETRY_DELAY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY_DELAY (8 * G_TIME_SPAN_SECOND)

typedef struct Feed {
    const NbRunSettings *settings;
    NbRunner *runner;
    NbStillQueue *stills;
    NbProgress *progress;

    guint input;
    GError *input_error; /* Why this input ended early. Other errors end the run. */
    gboolean live;
    gint64 n_frames;
    gint64 start_time;       /* Monotonic, when its first frame came. */
    GstClockTime pts_offset; /* A new connection counts from 0 again. */
} Feed;

static const NbMedia *current(const Feed *feed)
{
    return feed->settings->inputs->pdata[feed->input];
}

static gboolean feed_still(Feed *feed, GError **error)
{
    g_autoptr(NbImage) image = nb_still_queue_next(feed->stills, &feed->input_error);

    if (!image)
        return TRUE;
    if (!nb_runner_begin(feed->runner, feed->input, FALSE, error))
        return FALSE;

    g_autoptr(GstSample) sample = nb_still_sample_new(g_steal_pointer(&image));
    GstBuffer *buffer = gst_buffer_ref(gst_sample_get_buffer(sample));

    /* With no other holder, the overlay draws on it without a copy. */
    gst_sample_set_buffer(sample, NULL);
    return nb_runner_add(feed->runner, gst_sample_get_caps(sample), buffer, error);
}

static gboolean feed_sample(Feed *feed, GstSample *sample, GError **error)
{
    GstBuffer *buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
    const GstClockTime pts = gst_segment_to_stream_time(gst_sample_get_segment(sample),
                                                        GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));

    GST_BUFFER_PTS(buffer) = GST_CLOCK_TIME_IS_VALID(pts) ? pts + feed->pts_offset : pts;
    if (feed->live && !gst_buffer_get_reference_timestamp_meta(buffer, NULL)) {
        g_autoptr(GstCaps) unix_time = gst_caps_new_empty_simple("timestamp/x-unix");

        gst_buffer_add_reference_timestamp_meta(
            buffer, unix_time, (GstClockTime)g_get_real_time() * GST_USECOND, GST_CLOCK_TIME_NONE);
    }
    return nb_runner_add(feed->runner, gst_sample_get_caps(sample), buffer, error);
}

static void show_frames(const Feed *feed, const NbVideo *video)
{
    char note[64];

    if (feed->settings->inputs->len > 1) {
        g_snprintf(note, sizeof note, "frame %" G_GINT64_FORMAT, feed->n_frames);
        nb_progress_update(feed->progress, feed->input, note);
        return;
    }

    /* Asking the pipeline costs more than a small frame does. */
    if (feed->n_frames % 64 == 1) {
        const double part = nb_video_progress(video);

        nb_progress_set_total(feed->progress,
                              part > 0 ? (guint64)((double)feed->n_frames / part) : 0);
    }
    nb_progress_update(feed->progress, feed->n_frames, NULL);
}

static gboolean wants_more(const Feed *feed)
{
    return feed->n_frames < feed->settings->max_frames && !nb_interrupted();
}

/* Tells the runner of a connection's first frame. */
static gboolean announce(Feed *feed, const NbVideo *video, GError **error)
{
    const gint64 now = g_get_monotonic_time();

    if (feed->n_frames > 0) {
        nb_message("%s is back", current(feed)->name);
        feed->pts_offset = (GstClockTime)(now - feed->start_time) * GST_USECOND;
        nb_runner_resume(feed->runner, feed->input, feed->n_frames);
        return TRUE;
    }
    feed->live = nb_video_is_live(video);
    feed->start_time = now;
    if (feed->live && feed->input + 1 < feed->settings->inputs->len)
        nb_message("%s is live, and the inputs after it wait until it ends; to watch several "
                   "sources, start a run for each",
                   current(feed)->name);
    return nb_runner_begin(feed->runner, feed->input, feed->live, error);
}

static gboolean feed_connection(Feed *feed, GError **error)
{
    g_autoptr(NbVideo) video = nb_video_open(current(feed)->location, &feed->input_error);

    for (gboolean first = TRUE; video && wants_more(feed); first = FALSE) {
        g_autoptr(GstSample) sample = nb_video_next_sample(video, &feed->input_error);

        if (!sample)
            break;
        if ((first && !announce(feed, video, error)) || !feed_sample(feed, sample, error))
            return FALSE;
        feed->n_frames++;
        /* A recording that is served over RTSP passes for live, but it has a length and an end. */
        if (feed->live && feed->n_frames == 2 && nb_video_progress(video) > 0)
            feed->live = FALSE;
        show_frames(feed, video);
    }
    return TRUE;
}

static void sleep_until(gint64 time)
{
    while (!nb_interrupted() && g_get_monotonic_time() < time)
        g_usleep(G_TIME_SPAN_SECOND / 20);
}

/* Returns once frames have come and stopped again, or the patience is spent. */
static gboolean reconnect(Feed *feed, GError **error)
{
    const gint64 n_frames = feed->n_frames, lost_at = g_get_monotonic_time();
    const double patience = feed->settings->reconnect_seconds * G_TIME_SPAN_SECOND;

    if (feed->input_error)
        nb_message("%s; reconnecting", feed->input_error->message);
    else
        nb_message("%s: the stream ended; reconnecting", current(feed)->name);
    for (gint64 delay = FIRST_RETRY_DELAY;
         feed->n_frames == n_frames && (double)(g_get_monotonic_time() - lost_at) < patience;
         delay = MIN(2 * delay, LAST_RETRY_DELAY)) {
        g_clear_error(&feed->input_error);
        sleep_until(g_get_monotonic_time() + delay);
        if (nb_interrupted())
            break;
        if (!feed_connection(feed, error))
            return FALSE;
    }
    return TRUE;
}

/* A source that never gave a frame is more likely mistyped than down, so it is not tried again. */
static gboolean feed_video(Feed *feed, GError **error)
{
    gint64 n_before = 0;

    feed->n_frames = 0;
    feed->pts_offset = 0;
    if (!feed_connection(feed, error))
        return FALSE;
    while (feed->live && feed->settings->reconnect_seconds > 0 && feed->n_frames > n_before &&
           wants_more(feed)) {
        n_before = feed->n_frames;
        if (!reconnect(feed, error))
            return FALSE;
    }
    return TRUE;
}

/* One bad file in a folder is to be expected; one that was asked for by name is a failure. */
static gboolean feed_inputs(Feed *feed, GError **error)
{
    const guint n_inputs = feed->settings->inputs->len;
    guint n_unreadable = 0;
    gboolean failed = FALSE;

    for (; feed->input < n_inputs && !nb_interrupted(); feed->input++) {
        feed->live = FALSE;
        if (!(current(feed)->kind == NB_MEDIA_STILL ? feed_still : feed_video)(feed, error))
            return FALSE;
        if (feed->input_error && n_inputs == 1) {
            g_propagate_error(error, g_steal_pointer(&feed->input_error));
            return FALSE;
        }
        if (feed->input_error) {
            nb_message("%s", feed->input_error->message);
            g_clear_error(&feed->input_error);
            n_unreadable++;
            failed |= !g_hash_table_contains(feed->settings->listed, current(feed));
        }
        if (n_inputs > 1)
            nb_progress_update(feed->progress, feed->input + 1, NULL);
    }

    /* It is how a live source is meant to end, but a script must not take half a job for all. */
    if (nb_interrupted() && !(feed->live && feed->input == n_inputs))
        return nb_fail(error, NB_ERROR_FAILED, "interrupted; the results so far are kept");
    if (failed || n_unreadable == n_inputs)
        return nb_fail(error, NB_ERROR_INVALID, "%u of %u inputs could not be read", n_unreadable,
                       n_inputs);
    if (n_unreadable)
        nb_message("passed over %u of %u inputs, which could not be read", n_unreadable, n_inputs);
    return TRUE;
}

gboolean nb_run_pictures(const NbRunSettings *settings, GError **error)
{
    const GPtrArray *inputs = settings->inputs;
    g_autofree const char **paths = g_new(const char *, inputs->len);
    Feed feed = {.settings = settings, .runner = nb_runner_new(settings, error)};
    guint n_stills = 0;

    if (!feed.runner)
        return FALSE;
    for (guint i = 0; i < inputs->len; i++) {
        const NbMedia *media = inputs->pdata[i];

        if (media->kind == NB_MEDIA_STILL)
            paths[n_stills++] = media->location;
    }
    nb_catch_interrupts();
    feed.stills =
        nb_still_queue_new(paths, n_stills, nb_properties_engine(settings->properties)->n_threads);
    feed.progress = inputs->len > 1 ? nb_progress_new("Classifying", "inputs", inputs->len)
                                    : nb_progress_new("Classifying", "frames", 0);

    const gboolean fed = feed_inputs(&feed, error);
    g_clear_error(&feed.input_error);
    nb_progress_free(feed.progress);
    nb_still_queue_free(feed.stills);
    return nb_runner_close(feed.runner, fed ? error : NULL) && fed;
}
