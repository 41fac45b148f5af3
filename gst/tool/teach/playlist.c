/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input that never ends: a video starts again, a still repeats, and images take turns. */
#include "tool/teach/playlist.h"

#include "tool/image-sample.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"

/* For stills, and for video that does not say. */
#define FRAME_TIME (GST_SECOND / 20)
#define FRAMES_OF_A_STILL 80

struct NbPlaylist {
    const GPtrArray *inputs;
    gboolean *unreadable; /* [input] */
    guint n_unreadable;

    guint input;
    guint64 n_frames; /* Given so far from this input. */
    NbVideo *video;
    GstSample *sample; /* The last one given. */
};

NbPlaylist *nb_playlist_new(const GPtrArray *inputs)
{
    NbPlaylist *playlist = g_new0(NbPlaylist, 1);

    playlist->inputs = inputs;
    playlist->unreadable = g_new0(gboolean, inputs->len);
    return playlist;
}

static void close_input(NbPlaylist *playlist)
{
    g_clear_pointer(&playlist->video, nb_video_free);
    g_clear_pointer(&playlist->sample, gst_sample_unref);
}

void nb_playlist_free(NbPlaylist *playlist)
{
    close_input(playlist);
    g_free(playlist->unreadable);
    g_free(playlist);
}

static GstSample *read_still(NbPlaylist *playlist, const NbMedia *media, GError **error)
{
    if (!playlist->sample) {
        NbImage *image = nb_still_read(media->location, error);

        if (!image)
            return NULL;
        playlist->sample = nb_image_to_sample(image);
    }
    if (playlist->n_frames == FRAMES_OF_A_STILL && playlist->inputs->len > 1)
        return NULL;
    return playlist->sample;
}

static GstSample *read_video(NbPlaylist *playlist, const NbMedia *media, GError **error)
{
    if (!playlist->video && !(playlist->video = nb_video_open(media->location, error)))
        return NULL;
    g_clear_pointer(&playlist->sample, gst_sample_unref);
    return playlist->sample = nb_video_next_sample(playlist->video, error);
}

/* Its frames need not be evenly spaced, but must not stall the window. */
static GstClockTime get_duration(GstSample *sample)
{
    const GstClockTime duration = GST_BUFFER_DURATION(gst_sample_get_buffer(sample));

    return duration > 0 && duration <= GST_SECOND ? duration : FRAME_TIME;
}

static void go_to_next_input(NbPlaylist *playlist)
{
    close_input(playlist);
    playlist->n_frames = 0;
    playlist->input = (playlist->input + 1) % playlist->inputs->len;
}

gboolean nb_playlist_next(NbPlaylist *playlist, NbPlaylistFrame *frame, GError **error)
{
    while (!nb_interrupted()) {
        const NbMedia *media = playlist->inputs->pdata[playlist->input];
        const gboolean is_still = media->kind == NB_MEDIA_STILL;
        g_autoptr(GError) failure = NULL;
        GstSample *sample = NULL;

        if (!playlist->unreadable[playlist->input])
            sample = (is_still ? read_still : read_video)(playlist, media, &failure);
        if (sample) {
            *frame = (NbPlaylistFrame){sample, playlist->inputs->len > 1 ? media->relative : "",
                                       is_still ? 0 : playlist->n_frames, get_duration(sample),
                                       !is_still && nb_video_is_live(playlist->video)};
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
