/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes frames from an NbPipeline, and judges why none comes. */
#include "tool/sources/video.h"

#include "tool/gstreamer.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/pipeline.h"
#include "tool/sources/uri.h"
#include "video/picture.h"

#include <gio/gio.h>

#define POLL_INTERVAL (50 * GST_MSECOND)

/* Once a live source's pace is known, it times out after PAUSES_TO_WAIT times its longest pause. */
#define PAUSES_TO_LEARN 5
#define PAUSES_TO_WAIT 3
#define LEAST_PATIENCE (10 * G_TIME_SPAN_SECOND)
#define FIRST_PATIENCE (25 * G_TIME_SPAN_SECOND)
#define MAX_DOUBLINGS 5

/* A recording's sound may last longer than its video. */
#define MAX_MISSING_END (3 * GST_SECOND)

struct NbVideo {
    char *location, *name;
    NbVideoParams params;
    NbPipeline *pipeline;
    NbVideoKind kind;
    guint64 n_frames, number;
    GstClockTime position, duration;
    GstClockTime leap; /* Of the last seek past damage; 0 once a new frame has come. */
    GError *failure;   /* From the bus; it waits until the frames before it are taken. */

    guint activity, n_pauses;
    gint64 longest_pause;

    GstVideoFrame frame; /* Mapped while its buffer is set. */
    NbPicture picture;
    gboolean warned_of_hdr;
};

/* GStreamer's own words may quote a URI, with its password. */
static void name_in_error(const NbVideo *video, GError **error)
{
    if (!error || !*error)
        return;
    g_autofree char *words = (*error)->message;
    g_autofree char *safe = nb_text_without_credentials(words, video->location);

    (*error)->message = g_strdup_printf("%s: %s", video->name, safe);
}

NbVideo *nb_video_open_full(const char *location, const NbVideoParams *params, GError **error)
{
    g_autoptr(NbVideo) video = g_new0(NbVideo, 1);

    video->location = g_strdup(location);
    video->name = nb_media_display_name(location);
    video->params = *params;
    video->pipeline = nb_pipeline_new(location, video->params.rate, FALSE, error);
    if (video->pipeline)
        return g_steal_pointer(&video);
    name_in_error(video, error);
    return NULL;
}

NbVideo *nb_video_open(const char *location, GError **error)
{
    return nb_video_open_full(location, &(NbVideoParams){0}, error);
}

static void unmap_frame(NbVideo *video)
{
    if (video->frame.buffer)
        gst_video_frame_unmap(&video->frame);
    video->frame.buffer = NULL;
}

void nb_video_free(NbVideo *video)
{
    if (!video)
        return;
    unmap_frame(video);
    nb_pipeline_free(video->pipeline, video->params.stats);
    g_clear_error(&video->failure);
    g_free(video->location);
    g_free(video->name);
    g_free(video);
}

/* Also empties the bus, which would otherwise grow for as long as a camera runs. */
static void read_bus(NbVideo *video)
{
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(video->pipeline->bin), GST_MESSAGE_ERROR);
    const GstStructure *details = NULL;
    int flow = GST_FLOW_OK;

    if (!message || video->failure)
        return;
    gst_message_parse_error_details(message, &details);
    if (details && gst_structure_get_int(details, "flow-return", &flow) &&
        flow == GST_FLOW_NOT_NEGOTIATED)
        g_set_error(&video->failure, NB_ERROR, NB_ERROR_INVALID,
                    "this GStreamer cannot decode its pixel format; convert it, as with "
                    "ffmpeg -pix_fmt yuv420p10le");
    /* GStreamer 1.22's HTTP source gives no cause for a refused connection. */
    else if (flow == GST_FLOW_ERROR && video->pipeline->n_received == 0 &&
             g_str_equal(G_OBJECT_TYPE_NAME(message->src), "GstSoupHTTPSrc"))
        g_set_error(&video->failure, NB_ERROR, NB_ERROR_INVALID,
                    "cannot connect; check its address and port, and that it is on");
    else
        video->failure = nb_gst_message_error(message);
}

/* Before the first frame anything counts, since parsers drop all until a key frame comes. Later
 * only video does, since a camera may go on with its sound alone. */
static guint count_activity(const NbVideo *video)
{
    const NbPipeline *pipeline = video->pipeline;

    return video->n_frames ? nb_decoder_count_activity(pipeline->decoder) : pipeline->n_received;
}

static gboolean check_silence(NbVideo *video, gint64 *since, GError **error)
{
    const gint64 now = g_get_monotonic_time();
    const guint activity = count_activity(video);

    if (activity != video->activity) {
        video->activity = activity;
        video->n_pauses += video->n_frames > 0;
        video->longest_pause = MAX(video->longest_pause, now - *since);
        *since = now;
    }
    const gint64 least = video->n_pauses >= PAUSES_TO_LEARN && video->kind == NB_VIDEO_LIVE
                             ? LEAST_PATIENCE
                             : FIRST_PATIENCE << MIN(video->params.n_timeouts, MAX_DOUBLINGS);
    const gint64 patience = MAX(least, PAUSES_TO_WAIT * video->longest_pause);

    if (!video->pipeline->is_remote || now - *since < patience)
        return TRUE;
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "no frame came for %d seconds",
                (int)(patience / G_TIME_SPAN_SECOND));
    return FALSE;
}

static GstClockTime find_end(const NbVideo *video)
{
    return MAX(video->position, nb_decoder_get_last_time(video->pipeline->decoder));
}

/* Allows for the duration of the last frame, which is long in a time lapse. */
static gboolean has_ended_early(const NbVideo *video)
{
    return find_end(video) + video->position / (video->number + 1) * 2 + MAX_MISSING_END <
           video->duration;
}

static gboolean check_end(const NbVideo *video, GError **error)
{
    NbDecodingStats stats = {0};

    if (video->pipeline->decoder)
        nb_decoder_add_stats(video->pipeline->decoder, &stats);
    if (video->n_frames == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       stats.damaged ? "all its frames are damaged" : "it has no frames");
    if (!has_ended_early(video))
        return TRUE;
    const double end = (double)find_end(video) / GST_SECOND;
    const double duration = (double)video->duration / GST_SECOND;

    /* rtspsrc takes a closed connection for the end. */
    if (video->pipeline->is_realtime)
        return nb_fail(error, NB_ERROR_FAILED, "it broke off after %.0f of %.0f seconds", end,
                       duration);
    nb_message("%s: its frames end after %.0f of %.0f seconds; is it cut off?", video->name, end,
               duration);
    return TRUE;
}

/* matroskademux may take damage for the end. This seeks ever further, until frames come again. */
static gboolean seek_past_damage(NbVideo *video)
{
    if (video->pipeline->is_realtime || !video->n_frames || !has_ended_early(video))
        return FALSE;
    video->leap = MAX(2 * video->leap, GST_SECOND);
    const GstClockTime target = find_end(video) + video->leap;

    return target < video->duration &&
           gst_element_seek_simple(video->pipeline->bin, GST_FORMAT_TIME,
                                   GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, (gint64)target);
}

gboolean nb_video_is_stopped(const NbVideoParams *params)
{
    return nb_interrupted() || (params->is_stopped && params->is_stopped(params->data));
}

static gboolean pull(NbVideo *video, GstSample **sample, GError **error)
{
    GstAppSink *sink = video->pipeline->sink;
    gint64 silent_since = g_get_monotonic_time();

    while (!nb_video_is_stopped(&video->params)) {
        *sample = gst_app_sink_try_pull_sample(sink, POLL_INTERVAL);
        read_bus(video);
        if (!check_silence(video, &silent_since, *sample ? NULL : error) || *sample)
            return *sample != NULL;
        if (video->failure) {
            g_propagate_error(error, g_error_copy(video->failure));
            return FALSE;
        }
        if (gst_app_sink_is_eos(sink) && !seek_past_damage(video))
            return check_end(video, error);
    }
    return TRUE;
}

/* A hardware decoder may take a stream and then fail on it, as for its size or profile. */
static gboolean pull_first(NbVideo *video, GstSample **sample, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (pull(video, sample, &failure))
        return TRUE;
    if (!video->pipeline->uses_hardware || video->pipeline->pipe >= 0) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    nb_pipeline_free(video->pipeline, NULL);
    g_clear_error(&video->failure);
    video->pipeline = nb_pipeline_new(video->location, video->params.rate, TRUE, error);
    return video->pipeline && pull(video, sample, error);
}

/* A playlist's frames come in bursts of seconds, and are played at their pace. In MP4 their times
 * count from when the camera started. */
static void play_from(const NbPipeline *pipeline, GstSample *first)
{
    const GstClockTime now = gst_element_get_current_running_time(pipeline->bin);
    const GstClockTime due =
        gst_segment_to_running_time(gst_sample_get_segment(first), GST_FORMAT_TIME,
                                    GST_BUFFER_PTS(gst_sample_get_buffer(first)));

    if (GST_CLOCK_TIME_IS_VALID(due))
        g_object_set(pipeline->sink, "ts-offset",
                     GST_CLOCK_DIFF(due, GST_CLOCK_TIME_IS_VALID(now) ? now : 0), "sync", TRUE,
                     NULL);
}

static void become(NbVideo *video, NbVideoKind kind, GstSample *first)
{
    video->kind = kind;
    if (video->pipeline->is_realtime || video->pipeline->is_matroska)
        video->duration = nb_pipeline_get_duration(video->pipeline);
    if (kind != NB_VIDEO_LIVE)
        return;
    gst_app_sink_set_drop(video->pipeline->sink, TRUE);
    if (video->pipeline->is_adaptive)
        play_from(video->pipeline, first);
}

GstSample *nb_video_next_sample(NbVideo *video, GError **error)
{
    GstSample *sample = NULL;

    unmap_frame(video);
    if (!(video->n_frames ? pull : pull_first)(video, &sample, error))
        name_in_error(video, error);
    if (!sample)
        return NULL;
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    const GstClockTime time = gst_segment_to_stream_time(gst_sample_get_segment(sample),
                                                         GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));

    if (video->n_frames == 0 || video->kind == NB_VIDEO_SNAPSHOT)
        become(video, nb_pipeline_find_kind(video->pipeline, video->n_frames == 0), sample);
    if (video->leap)
        nb_message("%s: passed over damage from %.1f to %.1f seconds", video->name,
                   (double)video->position / GST_SECOND, (double)time / GST_SECOND);
    video->leap = 0;
    video->n_frames++;
    video->number = GST_BUFFER_OFFSET(buffer);
    if (GST_CLOCK_TIME_IS_VALID(time))
        video->position = time;
    return sample;
}

static gboolean map_frame(NbVideo *video, GstSample *sample, GError **error)
{
    GstVideoInfo info;

    if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)))
        return nb_fail(error, NB_ERROR_INVALID, "a frame has no valid format");
    if (nb_video_info_is_hdr(&info) && !video->warned_of_hdr) {
        nb_message("%s: " NB_HDR_WARNING, video->name);
        video->warned_of_hdr = TRUE;
    }
    return nb_video_frame_map(&video->frame, &info, gst_sample_get_buffer(sample), error) &&
           nb_picture_from_video_frame(&video->picture, &video->frame, error);
}

const NbPicture *nb_video_next(NbVideo *video, GError **error)
{
    g_autoptr(GstSample) sample = nb_video_next_sample(video, error);

    if (!sample)
        return NULL;
    if (map_frame(video, sample, error))
        return &video->picture;
    name_in_error(video, error);
    return NULL;
}

GstSample *nb_video_sample_at(NbVideo *video, double part, GError **error)
{
    g_autoptr(GstSample) first = nb_video_next_sample(video, error);
    const GstClockTime duration = first ? nb_pipeline_get_duration(video->pipeline) : 0;

    if (!first || part == 0)
        return g_steal_pointer(&first);
    /* The sink of GStreamer 1.22 writes to its last sample on a flush. */
    g_clear_pointer(&first, gst_sample_unref);
    /* The very end is past the last frame. */
    const double time = MIN(part * (double)duration, (double)duration - GST_SECOND / 20.0);

    if (time > 0 &&
        gst_element_seek_simple(video->pipeline->bin, GST_FORMAT_TIME,
                                GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, (gint64)time)) {
        GstSample *sample = nb_video_next_sample(video, NULL);

        if (sample)
            return sample;
    }
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "%s: cannot go to that time in it", video->name);
    return NULL;
}

guint64 nb_video_frame_number(const NbVideo *video)
{
    return video->number;
}

NbVideoKind nb_video_kind(const NbVideo *video)
{
    return video->kind;
}

double nb_video_progress(const NbVideo *video)
{
    const GstClockTime duration = video->n_frames ? nb_pipeline_get_duration(video->pipeline) : 0;

    return duration ? MIN((double)video->position / (double)duration, 1) : 0;
}
