/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The window in which one teaches: nbteach, nbclassify and nboverlay before a video sink. */
#include "tool/teach/window.h"

#include "tool/gstreamer.h"
#include "tool/image-sample.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/feed.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "video/events.h"

#include <gst/app/app.h>
#include <math.h>

#define POLL_INTERVAL (10 * G_TIME_SPAN_MILLISECOND)
#define MAX_WAITING_FRAMES 2
/* For stills, and for video that does not say. */
#define FRAME_TIME (GST_SECOND / 20)
#define FRAMES_OF_A_STILL 80

/* Large enough for the help, and small enough for a screen. */
#define WINDOW_CAPS "video/x-raw,width=[640,1600],height=[1,900],pixel-aspect-ratio=1/1"

/* Those that report the mouse and the keys. autovideosink would settle for none at all. */
static const char *const sinks[] = {"xvimagesink", "ximagesink", "glimagesink", "gtkwaylandsink"};

/* An input that never ends: a video starts again, a still repeats, and images take turns. */
typedef struct Playlist {
    const GPtrArray *inputs;
    NbFeedParams params;
    gboolean *unreadable; /* [input] */
    guint n_unreadable;

    guint input;
    guint64 n_frames; /* Given so far from this input. */
    NbFeed *feed;
    char *source;      /* Its path in the folder; or else its absolute path or its URI. */
    GstSample *sample; /* The last one given. */
} Playlist;

typedef struct Frame {
    GstSample *sample;  /* Valid until the next call. */
    const char *source; /* NULL where the same video goes on. */
    guint64 number;     /* In its video; 0 for a still. */
    GstClockTime duration;
    gboolean live;
} Frame;

static void close_input(Playlist *playlist)
{
    g_clear_pointer(&playlist->sample, gst_sample_unref);
    g_clear_pointer(&playlist->feed, nb_feed_free);
    g_clear_pointer(&playlist->source, g_free);
}

static GstSample *read_still(Playlist *playlist, const NbMedia *media, GError **error)
{
    if (!playlist->sample) {
        NbImage *image = nb_still_read(media->location, NULL, error);

        if (!image)
            return NULL;
        playlist->sample = nb_image_to_sample(image);
    }
    if (playlist->n_frames == FRAMES_OF_A_STILL && playlist->inputs->len > 1)
        return NULL;
    return playlist->sample;
}

static GstSample *read_video(Playlist *playlist, const NbMedia *media, GError **error)
{
    if (!playlist->feed)
        playlist->feed = nb_feed_new(media->location, &playlist->params);
    g_clear_pointer(&playlist->sample, gst_sample_unref);
    return playlist->sample = nb_feed_next(playlist->feed, error);
}

static const char *name_source(Playlist *playlist, const NbMedia *media)
{
    if (playlist->inputs->len > 1)
        return media->relative;
    if (media->kind == NB_MEDIA_STREAM)
        return media->name;
    g_autofree char *path = g_canonicalize_filename(media->location, NULL);

    g_free(playlist->source);
    return playlist->source = nb_media_display_name(path);
}

/* Its frames need not be evenly spaced, but must not stall the window. */
static GstClockTime get_duration(GstSample *sample)
{
    const GstClockTime duration = GST_BUFFER_DURATION(gst_sample_get_buffer(sample));

    return duration > 0 && duration <= GST_SECOND ? duration : FRAME_TIME;
}

static void go_to_next_input(Playlist *playlist)
{
    close_input(playlist);
    playlist->n_frames = 0;
    playlist->input = (playlist->input + 1) % playlist->inputs->len;
}

/* FALSE on a failure, and with no error once stopped. Among several inputs, one that
 * cannot be read is named once and passed over. */
static gboolean next_frame(Playlist *playlist, Frame *frame, GError **error)
{
    const NbVideoParams *params = &playlist->params.video;

    while (!params->is_stopped(params->data)) {
        const NbMedia *media = playlist->inputs->pdata[playlist->input];
        const gboolean is_still = media->kind == NB_MEDIA_STILL;
        g_autoptr(GError) failure = NULL;
        GstSample *sample = NULL;

        if (!playlist->unreadable[playlist->input])
            sample = (is_still ? read_still : read_video)(playlist, media, &failure);
        if (sample) {
            *frame = (Frame){
                sample, is_still || playlist->n_frames == 0 ? name_source(playlist, media) : NULL,
                is_still ? 0 : GST_BUFFER_OFFSET(gst_sample_get_buffer(sample)),
                get_duration(sample), !is_still && nb_feed_is_live(playlist->feed)};
            playlist->n_frames++;
            return TRUE;
        }
        if (failure && ++playlist->n_unreadable == playlist->inputs->len) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (failure) {
            nb_message("%s", failure->message);
            playlist->unreadable[playlist->input] = TRUE;
        }
        go_to_next_input(playlist);
    }
    return FALSE;
}

gboolean nb_window_init(NbWindow *window, GError **error)
{
    GstElement *scale, *filter;

    if (!nb_gst_load_plugin(error))
        return FALSE;
    window->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));

    GstBin *bin = GST_BIN(window->pipeline);
    g_autoptr(GstCaps) caps = gst_caps_from_string(WINDOW_CAPS);

    if (!(window->source = nb_gst_add(bin, "appsrc", error)) ||
        !(window->teach = nb_gst_add(bin, "nbteach", error)) ||
        !(window->classify = nb_gst_add(bin, "nbclassify", error)) ||
        !(scale = nb_gst_add(bin, "videoscale", error)) ||
        !(filter = nb_gst_add(bin, "capsfilter", error)) ||
        !(window->overlay = nb_gst_add(bin, "nboverlay", error)))
        return FALSE;
    g_object_set(window->source, "format", GST_FORMAT_TIME, "max-bytes", (guint64)0, NULL);
    /* videoscale forgets its borders when it passes on the mouse's position. */
    g_object_set(scale, "add-borders", FALSE, NULL);
    g_object_set(filter, "caps", caps, NULL);
    if (!gst_element_link_many(window->source, window->teach, window->classify, scale, filter,
                               window->overlay, NULL))
        return nb_fail(error, NB_ERROR_FAILED, "the teaching pipeline cannot be linked");
    return TRUE;
}

void nb_window_clear(NbWindow *window)
{
    gst_clear_object(&window->pipeline);
    g_clear_error(&window->failure);
}

static void close_sink(GstElement *sink)
{
    gst_element_set_state(sink, GST_STATE_NULL);
    gst_object_unref(gst_object_ref_sink(sink));
}

static GstElement *try_sink(const char *name)
{
    GstElement *sink = gst_element_factory_make(name, NULL);

    if (sink && gst_element_set_state(sink, GST_STATE_READY) != GST_STATE_CHANGE_SUCCESS)
        g_clear_pointer(&sink, close_sink);
    return sink;
}

static GstElement *open_sink(void)
{
    /* An X server such as Xvfb resets when its last client leaves, and refuses new ones meanwhile.
     * This one stays while the others are tried. */
    GstElement *anchor = try_sink("ximagesink"), *sink = NULL;

    for (guint i = 0; i < G_N_ELEMENTS(sinks) && !sink; i++)
        sink = try_sink(sinks[i]);
    g_clear_pointer(&anchor, close_sink);
    return sink;
}

static gboolean add_sink(NbWindow *window, gboolean live, GError **error)
{
    GstElement *convert = nb_gst_add(GST_BIN(window->pipeline), "videoconvert", error);

    if (!convert)
        return FALSE;
    if (g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY"))
        window->sink = open_sink();
    if (!window->sink)
        return nb_fail(error, NB_ERROR_FAILED,
                       "cannot open a window: teach needs a display and a video sink such as "
                       "ximagesink; without them, list rectangles for train --regions");
    /* A late frame is still worth showing, and a camera keeps its own time. */
    g_object_set(window->sink, "sync", !live, "qos", FALSE, "max-lateness", (gint64)-1, NULL);
    g_object_set(window->source, "is-live", live, "do-timestamp", live, NULL);
    gst_bin_add(GST_BIN(window->pipeline), window->sink);
    if (!gst_element_link_many(window->overlay, convert, window->sink, NULL))
        return nb_fail(error, NB_ERROR_FAILED, "the window cannot be linked");
    return TRUE;
}

static gboolean is_unsaved(NbWindow *window)
{
    gboolean unsaved;

    g_object_get(window->teach, "unsaved", &unsaved, NULL);
    window->changed |= unsaved;
    return unsaved;
}

/* Xlib ends the process when its server goes, so each model is saved as soon as it is fitted. */
static void follow_action(NbWindow *window, const GstStructure *fields)
{
    const char *action = gst_structure_get_string(fields, "action");
    gboolean draft = TRUE, saved;
    guint n_classes = 0;

    if (!gst_structure_has_name(fields, "nbteach"))
        return;
    if (g_str_equal(action, "quit"))
        window->closed = TRUE;
    else if (!g_str_equal(action, "model"))
        window->changed = TRUE;
    gst_structure_get(fields, "draft", G_TYPE_BOOLEAN, &draft, "classes", G_TYPE_UINT, &n_classes,
                      NULL);
    if (is_unsaved(window) && !draft && n_classes > 0 && !window->closed)
        g_signal_emit_by_name(window->teach, "save", &saved);
}

/* A sink reports that its window was closed as an error. */
static gboolean is_closing(const NbWindow *window, GstMessage *message)
{
    g_autoptr(GError) failure = NULL;

    gst_message_parse_error(message, &failure, NULL);
    return GST_MESSAGE_SRC(message) == GST_OBJECT(window->sink) &&
           g_error_matches(failure, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND);
}

/* Errors after the window has closed are its echoes. */
static gboolean read_bus(NbWindow *window, GError **error)
{
    for (;;) {
        g_autoptr(GstMessage) message =
            gst_bus_pop_filtered(GST_ELEMENT_BUS(window->pipeline),
                                 GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_ELEMENT);

        if (!message)
            return TRUE;
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ELEMENT) {
            follow_action(window, gst_message_get_structure(message));
            continue;
        }

        g_autoptr(GError) failure = nb_gst_message_error(message);

        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING) {
            nb_message("%s", failure->message);
        } else if (window->closed || is_closing(window, message)) {
            window->closed = TRUE;
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
}

/* The times are the window's own, which go on when the playlist starts again. */
static void show(NbWindow *window, const Frame *frame)
{
    GstSample *sample = frame->sample;
    GstBuffer *buffer = gst_buffer_copy(gst_sample_get_buffer(sample));

    GST_BUFFER_PTS(buffer) = frame->live ? GST_CLOCK_TIME_NONE : window->position;
    GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
    GST_BUFFER_DURATION(buffer) = frame->duration;
    window->position += frame->duration;
    gst_app_src_set_caps(GST_APP_SRC(window->source), gst_sample_get_caps(sample));
    gst_element_send_event(window->source, frame->source
                                               ? nb_source_event_new(frame->source, frame->number)
                                               : nb_skip_event_new(frame->number));
    gst_app_src_push_buffer(GST_APP_SRC(window->source), buffer);
}

/* The window is served also while a camera keeps us waiting. */
static gboolean is_stopped(gpointer data)
{
    NbWindow *window = data;

    return window->failure || !read_bus(window, &window->failure) || window->closed ||
           nb_interrupted();
}

static gboolean play(NbWindow *window, Playlist *playlist, GError **error)
{
    Frame frame;

    if (!next_frame(playlist, &frame, error))
        return !*error;

    if (!add_sink(window, frame.live, error))
        return FALSE;
    if (gst_element_set_state(window->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        return read_bus(window, error) &&
               nb_fail(error, NB_ERROR_FAILED, "the window cannot be started");
    do {
        show(window, &frame);
        while (!is_stopped(window) && gst_app_src_get_current_level_buffers(
                                          GST_APP_SRC(window->source)) >= MAX_WAITING_FRAMES)
            g_usleep(POLL_INTERVAL);
    } while (next_frame(playlist, &frame, error));
    if (window->failure && !*error)
        g_propagate_error(error, g_steal_pointer(&window->failure));
    return !*error;
}

gboolean nb_window_run(NbWindow *window, const GPtrArray *inputs, GError **error)
{
    g_autofree gboolean *unreadable = g_new0(gboolean, inputs->len);
    Playlist playlist = {
        .inputs = inputs,
        .params = {.video = {.is_stopped = is_stopped, .data = window},
                   .reconnect_seconds = INFINITY},
        .unreadable = unreadable,
    };
    const gboolean played = play(window, &playlist, error);

    /* The last drag may still be on the bus, which the step to NULL would empty. */
    gst_pipeline_set_auto_flush_bus(GST_PIPELINE(window->pipeline), FALSE);
    gst_element_set_state(window->pipeline, GST_STATE_NULL);
    window->closed = TRUE;
    read_bus(window, NULL);
    close_input(&playlist);
    return played;
}

gboolean nb_window_save(NbWindow *window, GError **error)
{
    gboolean saved = TRUE;

    if (is_unsaved(window))
        g_signal_emit_by_name(window->teach, "save", &saved);
    if (saved)
        return TRUE;

    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(window->pipeline), GST_MESSAGE_WARNING);

    g_propagate_error(error, nb_gst_message_error(message));
    return FALSE;
}
