/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plays what a location stands for, and leaves each frame for the main thread. */
#include "tool/serve/player.h"

#include "tool/image-sample.h"
#include "tool/print.h"
#include "tool/serve/work.h"
#include "tool/sources/feed.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"

#include <math.h>
#include <sys/stat.h>

#define RETRY_DELAY (2 * G_TIME_SPAN_SECOND)
#define LONGEST_PAUSE (5 * G_TIME_SPAN_SECOND) /* Between a file's frames, beyond 1 / fps. */

struct NbPlayer {
    char *location;
    double fps;
    NbPlayerFunc *func;
    gpointer data;

    GMutex lock;
    GCond wake;
    gboolean stopped;
    NbFrame *frame; /* One of these two waits for the main thread, or neither. */
    char *problem;

    /* The playing thread's. */
    gint64 due; /* Monotonic: when a file's last frame was to be shown. */
    guint64 n_frames;
};

NbFrame *nb_frame_new(NbImage *image, gint64 time, double position)
{
    NbFrame frame = {nb_next_id(), image, time, position};

    return image ? g_atomic_rc_box_dup(sizeof frame, &frame) : NULL;
}

NbFrame *nb_frame_ref(NbFrame *frame)
{
    return g_atomic_rc_box_acquire(frame);
}

static void clear_frame(gpointer data)
{
    nb_image_unref(((NbFrame *)data)->image);
}

void nb_frame_unref(NbFrame *frame)
{
    g_atomic_rc_box_release_full(frame, clear_frame);
}

static void clear_player(gpointer data)
{
    NbPlayer *player = data;

    g_clear_pointer(&player->frame, nb_frame_unref);
    g_free(player->problem);
    g_free(player->location);
    g_cond_clear(&player->wake);
    g_mutex_clear(&player->lock);
}

static void unref_player(gpointer player)
{
    g_atomic_rc_box_release_full(player, clear_player);
}

static gboolean deliver(gpointer data)
{
    NbPlayer *player = data;

    g_mutex_lock(&player->lock);
    g_autoptr(NbFrame) frame = g_steal_pointer(&player->frame);
    g_autofree char *problem = g_steal_pointer(&player->problem);
    g_mutex_unlock(&player->lock);

    if (!player->stopped)
        player->func(frame, problem, player->data);
    return G_SOURCE_REMOVE;
}

/* Takes the frame. What the main thread has not fetched yet is dropped. */
static void post(NbPlayer *player, NbFrame *frame, const GError *cause)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);

    if (!player->frame && !player->problem)
        g_idle_add_full(G_PRIORITY_DEFAULT, deliver, g_atomic_rc_box_acquire(player), unref_player);
    g_clear_pointer(&player->frame, nb_frame_unref);
    g_free(player->problem);
    player->frame = frame;
    player->problem = frame ? NULL : g_strdup(cause->message);
    player->n_frames += frame != NULL;
}

static void post_loss(const GError *cause, gpointer player)
{
    post(player, NULL, cause);
}

static gboolean is_stopped(gpointer data)
{
    NbPlayer *player = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);

    return player->stopped;
}

/* Waits until `span` after the end of the last wait. It does not catch up on lost time. */
static void pace(NbPlayer *player, gint64 span)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&player->lock);

    player->due = MAX(player->due + span, g_get_monotonic_time());
    while (!player->stopped && g_cond_wait_until(&player->wake, &player->lock, player->due))
        continue;
}

static gint64 date_of(const NbMedia *media)
{
    struct stat status;

    return stat(media->location, &status) == 0 ? status.st_mtime * G_USEC_PER_SEC
                                               : g_get_real_time();
}

static NbImage *image_of(GstSample *sample, GError **error)
{
    return nb_image_from_buffer(gst_sample_get_caps(sample), gst_sample_get_buffer(sample), NULL,
                                error);
}

/* In microseconds. */
static gint64 time_of(GstSample *sample, gint64 otherwise)
{
    const GstClockTime pts = GST_BUFFER_PTS(gst_sample_get_buffer(sample));

    return GST_CLOCK_TIME_IS_VALID(pts) ? (gint64)GST_TIME_AS_USECONDS(pts) : otherwise;
}

static NbFrame *read_still(const GPtrArray *list, guint index, GError **error)
{
    const NbMedia *media = list->pdata[index];

    return nb_frame_new(nb_still_read(media->location, NULL, error), date_of(media),
                        (index + 0.5) / list->len);
}

static void play_video(NbPlayer *player, const GPtrArray *list, guint index, GError **error)
{
    const NbMedia *media = list->pdata[index];
    const NbFeedParams params = {
        .video = {.rate.fps = player->fps, .is_stopped = is_stopped, .data = player},
        .reconnect_seconds = INFINITY,
        .wait_at_start = TRUE,
        .on_loss = post_loss,
    };
    g_autoptr(NbFeed) feed = nb_feed_new(media->location, &params);
    const gint64 period = (gint64)(G_USEC_PER_SEC / player->fps), date = date_of(media);

    for (gint64 last = -period, time;; last = time) {
        g_autoptr(GstSample) sample = nb_feed_next(feed, error);
        NbImage *image = sample ? image_of(sample, error) : NULL;

        if (!image)
            return;
        time = time_of(sample, last + period);
        if (nb_feed_is_live(feed)) {
            post(player, nb_frame_new(image, g_get_real_time(), NAN), NULL);
            continue;
        }
        pace(player, CLAMP(time - last, period / 2, period + LONGEST_PAUSE));
        post(player, nb_frame_new(image, date + time, (index + nb_feed_progress(feed)) / list->len),
             NULL);
    }
}

/* One bad file in a folder is passed over. A folder is listed anew for each round. */
static gboolean play_round(NbPlayer *player, GError **error)
{
    g_autoptr(GPtrArray) list = nb_media_list_new();
    const guint64 n_before = player->n_frames;

    if (!nb_media_list_add(list, player->location, error))
        return FALSE;
    for (guint i = 0; i < list->len && !is_stopped(player); i++) {
        NbFrame *frame;

        g_clear_error(error);
        if (((const NbMedia *)list->pdata[i])->kind != NB_MEDIA_STILL) {
            play_video(player, list, i, error);
        } else if ((frame = read_still(list, i, error))) {
            post(player, frame, NULL);
            pace(player, (gint64)(G_USEC_PER_SEC / player->fps));
        }
    }
    return player->n_frames > n_before;
}

static void play(gpointer data)
{
    NbPlayer *player = data;
    gboolean was_lost = FALSE;

    while (!is_stopped(player)) {
        g_autoptr(GError) error = NULL;
        const gboolean is_lost = !play_round(player, &error);

        if (is_lost && error && !was_lost)
            nb_message("%s; waiting for it", error->message);
        if (is_lost && error)
            post_loss(error, player);
        if (is_lost)
            pace(player, RETRY_DELAY);
        was_lost = is_lost;
    }
}

NbPlayer *nb_player_start(const char *location, double fps, NbPlayerFunc *func, gpointer data)
{
    NbPlayer *player = g_atomic_rc_box_new(NbPlayer);

    *player = (NbPlayer){g_strdup(location), fps, func, .data = data};
    g_mutex_init(&player->lock);
    g_cond_init(&player->wake);
    nb_work_apart("camera", play, unref_player, g_atomic_rc_box_acquire(player));
    return player;
}

void nb_player_stop(NbPlayer *player)
{
    g_mutex_lock(&player->lock);
    player->stopped = TRUE;
    g_cond_signal(&player->wake);
    g_mutex_unlock(&player->lock);
    unref_player(player);
}

NbFrame *nb_frame_read_at(const char *location, double position, GError **error)
{
    g_autoptr(GPtrArray) list = nb_media_list_new();

    if (!nb_media_list_add(list, location, error))
        return NULL;
    const guint index = MIN((guint)(position * list->len), list->len - 1);
    const NbMedia *media = list->pdata[index];

    if (media->kind == NB_MEDIA_STILL)
        return read_still(list, index, error);
    g_autoptr(NbVideo) video = nb_video_open(media->location, error);
    g_autoptr(GstSample) sample =
        video ? nb_video_sample_at(video, position * list->len - index, error) : NULL;

    if (!sample)
        return NULL;
    return nb_frame_new(image_of(sample, error), date_of(media) + time_of(sample, 0), position);
}
