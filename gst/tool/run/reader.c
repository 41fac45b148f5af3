/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each input's frames into the runner, and reconnects to live sources. */
#include "tool/run/run.h"

#include "tool/image-sample.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/run/runner.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

#define FIRST_RETRY_DELAY (G_TIME_SPAN_SECOND / 2)
#define LAST_RETRY_DELAY (8 * G_TIME_SPAN_SECOND)

typedef struct Reader {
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
} Reader;

static const NbMedia *current(const Reader *reader)
{
    return reader->settings->inputs->pdata[reader->input];
}

static gboolean read_still(Reader *reader, GError **error)
{
    g_autoptr(NbImage) image = nb_still_queue_next(reader->stills, &reader->input_error);

    if (!image)
        return TRUE;
    if (!nb_runner_begin(reader->runner, reader->input, FALSE, error))
        return FALSE;

    g_autoptr(GstSample) sample = nb_image_to_sample(g_steal_pointer(&image));
    GstBuffer *buffer = gst_buffer_ref(gst_sample_get_buffer(sample));

    /* With no other holder, the overlay draws on it without a copy. */
    gst_sample_set_buffer(sample, NULL);
    return nb_runner_add(reader->runner, gst_sample_get_caps(sample), buffer, error);
}

static gboolean add_sample(Reader *reader, GstSample *sample, GError **error)
{
    GstBuffer *buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
    const GstClockTime pts = gst_segment_to_stream_time(gst_sample_get_segment(sample),
                                                        GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));

    GST_BUFFER_PTS(buffer) = GST_CLOCK_TIME_IS_VALID(pts) ? pts + reader->pts_offset : pts;
    if (reader->live && !gst_buffer_get_reference_timestamp_meta(buffer, NULL)) {
        g_autoptr(GstCaps) unix_time = gst_caps_new_empty_simple("timestamp/x-unix");

        gst_buffer_add_reference_timestamp_meta(
            buffer, unix_time, (GstClockTime)g_get_real_time() * GST_USECOND, GST_CLOCK_TIME_NONE);
    }
    return nb_runner_add(reader->runner, gst_sample_get_caps(sample), buffer, error);
}

static void show_frames(const Reader *reader, const NbVideo *video)
{
    char note[64];

    if (reader->settings->inputs->len > 1) {
        g_snprintf(note, sizeof note, "frame %" G_GINT64_FORMAT, reader->n_frames);
        nb_progress_update(reader->progress, reader->input, note);
        return;
    }

    /* Asking the pipeline costs more than a small frame does. */
    if (reader->n_frames % 64 == 1) {
        const double part = nb_video_progress(video);

        nb_progress_set_total(reader->progress,
                              part > 0 ? (guint64)((double)reader->n_frames / part) : 0);
    }
    nb_progress_update(reader->progress, reader->n_frames, NULL);
}

static gboolean wants_more(const Reader *reader)
{
    return reader->n_frames < reader->settings->max_frames && !nb_interrupted();
}

/* Tells the runner of a connection's first frame. */
static gboolean begin_connection(Reader *reader, const NbVideo *video, GError **error)
{
    const gint64 now = g_get_monotonic_time();

    if (reader->n_frames > 0) {
        nb_message("%s is back", current(reader)->name);
        reader->pts_offset = (GstClockTime)(now - reader->start_time) * GST_USECOND;
        nb_runner_resume(reader->runner, reader->input, reader->n_frames);
        return TRUE;
    }
    reader->live = nb_video_is_live(video);
    reader->start_time = now;
    if (reader->live && reader->input + 1 < reader->settings->inputs->len)
        nb_message("%s is live, and the inputs after it wait until it ends; to watch several "
                   "sources, start a run for each",
                   current(reader)->name);
    return nb_runner_begin(reader->runner, reader->input, reader->live, error);
}

static gboolean read_connection(Reader *reader, GError **error)
{
    g_autoptr(NbVideo) video = nb_video_open(current(reader)->location, &reader->input_error);

    for (gboolean first = TRUE; video && wants_more(reader); first = FALSE) {
        g_autoptr(GstSample) sample = nb_video_next_sample(video, &reader->input_error);

        if (!sample)
            break;
        if ((first && !begin_connection(reader, video, error)) ||
            !add_sample(reader, sample, error))
            return FALSE;
        reader->n_frames++;
        /* A recording that is served over RTSP passes for live, but it has a length and an end. */
        if (reader->live && reader->n_frames == 2 && nb_video_progress(video) > 0)
            reader->live = FALSE;
        show_frames(reader, video);
    }
    return TRUE;
}

static void sleep_until(gint64 time)
{
    while (!nb_interrupted() && g_get_monotonic_time() < time)
        g_usleep(G_TIME_SPAN_SECOND / 20);
}

/* Returns once frames have come and stopped again, or the timeout is spent. */
static gboolean reconnect(Reader *reader, GError **error)
{
    const gint64 n_frames = reader->n_frames, lost_at = g_get_monotonic_time();
    const double timeout = reader->settings->reconnect_seconds * G_TIME_SPAN_SECOND;

    if (reader->input_error)
        nb_message("%s; reconnecting", reader->input_error->message);
    else
        nb_message("%s: the stream ended; reconnecting", current(reader)->name);
    for (gint64 delay = FIRST_RETRY_DELAY;
         reader->n_frames == n_frames && (double)(g_get_monotonic_time() - lost_at) < timeout;
         delay = MIN(2 * delay, LAST_RETRY_DELAY)) {
        g_clear_error(&reader->input_error);
        sleep_until(g_get_monotonic_time() + delay);
        if (nb_interrupted())
            break;
        if (!read_connection(reader, error))
            return FALSE;
    }
    return TRUE;
}

/* A source that never gave a frame is more likely mistyped than down, so it is not tried again. */
static gboolean read_video(Reader *reader, GError **error)
{
    gint64 n_before = 0;

    reader->n_frames = 0;
    reader->pts_offset = 0;
    if (!read_connection(reader, error))
        return FALSE;
    while (reader->live && reader->settings->reconnect_seconds > 0 && reader->n_frames > n_before &&
           wants_more(reader)) {
        n_before = reader->n_frames;
        if (!reconnect(reader, error))
            return FALSE;
    }
    return TRUE;
}

/* One bad file in a folder is to be expected; one that was asked for by name is a failure. */
static gboolean read_inputs(Reader *reader, GError **error)
{
    const guint n_inputs = reader->settings->inputs->len;
    guint n_unreadable = 0;
    gboolean failed = FALSE;

    for (; reader->input < n_inputs && !nb_interrupted(); reader->input++) {
        reader->live = FALSE;
        if (!(current(reader)->kind == NB_MEDIA_STILL ? read_still : read_video)(reader, error))
            return FALSE;
        if (reader->input_error && n_inputs == 1) {
            g_propagate_error(error, g_steal_pointer(&reader->input_error));
            return FALSE;
        }
        if (reader->input_error) {
            nb_message("%s", reader->input_error->message);
            g_clear_error(&reader->input_error);
            n_unreadable++;
            failed |= !g_hash_table_contains(reader->settings->listed, current(reader));
        }
        if (n_inputs > 1)
            nb_progress_update(reader->progress, reader->input + 1, NULL);
    }

    /* It is how a live source is meant to end, but a script must not take half a job for all. */
    if (nb_interrupted() && !(reader->live && reader->input == n_inputs))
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
    Reader reader = {.settings = settings, .runner = nb_runner_new(settings, error)};
    guint n_stills = 0;

    if (!reader.runner)
        return FALSE;
    for (guint i = 0; i < inputs->len; i++) {
        const NbMedia *media = inputs->pdata[i];

        if (media->kind == NB_MEDIA_STILL)
            paths[n_stills++] = media->location;
    }
    nb_catch_interrupts();
    reader.stills =
        nb_still_queue_new(paths, n_stills, nb_properties_engine(settings->properties)->n_threads);
    reader.progress = inputs->len > 1 ? nb_progress_new("Classifying", "inputs", inputs->len)
                                      : nb_progress_new("Classifying", "frames", 0);

    const gboolean done = read_inputs(&reader, error);
    g_clear_error(&reader.input_error);
    nb_progress_free(reader.progress);
    nb_still_queue_free(reader.stills);
    return nb_runner_close(reader.runner, done ? error : NULL) && done;
}
