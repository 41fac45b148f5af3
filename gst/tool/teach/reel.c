/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input that never ends: a video starts again, a still repeats, and images take turns. */
#include "tool/teach/reel.h"

#include "tool/print.h"
#include "tool/program.h"
#include "tool/sources/inputs.h"
#include "tool/sources/still.h"
#include "tool/sources/video.h"
#include "tool/still-sample.h"

/* For stills, and for video that does not say. */
#define FRAME_TIME (GST_SECOND / 20)
#define FRAMES_OF_A_STILL 80

struct NbReel {
    const GPtrArray *inputs;
    gboolean *unreadable; /* [input] */
    guint n_unreadable;

    guint input;
    guint64 n_frames; /* Given so far from this input. */
    NbVideo *video;
    GstSample *sample; /* The last one given. */
};

NbReel *nb_reel_new(const GPtrArray *inputs)
{
    NbReel *reel = g_new0(NbReel, 1);

    reel->inputs = inputs;
    reel->unreadable = g_new0(gboolean, inputs->len);
    return reel;
}

static void close_input(NbReel *reel)
{
    g_clear_pointer(&reel->video, nb_video_free);
    g_clear_pointer(&reel->sample, gst_sample_unref);
}

void nb_reel_free(NbReel *reel)
{
    close_input(reel);
    g_free(reel->unreadable);
    g_free(reel);
}

static GstSample *read_still(NbReel *reel, const NbMedia *media, GError **error)
{
    if (!reel->sample) {
        NbImage *image = nb_still_read(media->location, error);

        if (!image)
            return NULL;
        reel->sample = nb_still_sample_new(image);
    }
    if (reel->n_frames == FRAMES_OF_A_STILL && reel->inputs->len > 1)
        return NULL;
    return reel->sample;
}

static GstSample *read_video(NbReel *reel, const NbMedia *media, GError **error)
{
    if (!reel->video && !(reel->video = nb_video_open(media->location, error)))
        return NULL;
    g_clear_pointer(&reel->sample, gst_sample_unref);
    return reel->sample = nb_video_next_sample(reel->video, error);
}

/* Its frames need not be evenly spaced, but must not stall the window. */
static GstClockTime get_duration(GstSample *sample)
{
    const GstClockTime duration = GST_BUFFER_DURATION(gst_sample_get_buffer(sample));

    return duration > 0 && duration <= GST_SECOND ? duration : FRAME_TIME;
}

static void go_to_next_input(NbReel *reel)
{
    close_input(reel);
    reel->n_frames = 0;
    reel->input = (reel->input + 1) % reel->inputs->len;
}

gboolean nb_reel_next(NbReel *reel, NbReelFrame *frame, GError **error)
{
    while (!nb_interrupted()) {
        const NbMedia *media = reel->inputs->pdata[reel->input];
        const gboolean is_still = media->kind == NB_MEDIA_STILL;
        g_autoptr(GError) failure = NULL;
        GstSample *sample = NULL;

        if (!reel->unreadable[reel->input])
            sample = (is_still ? read_still : read_video)(reel, media, &failure);
        if (sample) {
            *frame = (NbReelFrame){sample, reel->inputs->len > 1 ? media->relative : "",
                                   is_still ? 0 : reel->n_frames, get_duration(sample),
                                   !is_still && nb_video_is_live(reel->video)};
            reel->n_frames++;
            return TRUE;
        }
        if (failure && ++reel->n_unreadable == reel->inputs->len) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (failure) {
            nb_message("%s", failure->message);
            reel->unreadable[reel->input] = TRUE;
        }
        go_to_next_input(reel);
    }
    return FALSE;
}
