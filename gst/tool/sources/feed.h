/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a video or a camera for as long as it has frames: through lost connections, and from one
 * snapshot to the next. One thread at a time, on which the callbacks run too. */
#pragma once

#include "tool/sources/video.h"

typedef struct NbFeed NbFeed;

/* All zero gives every frame, and never reconnects. */
typedef struct NbFeedParams {
    /* With `fps`, a URL that answers with one picture is live, and is asked that often. */
    NbVideoParams video;
    double reconnect_seconds; /* For how long a lost live source is tried; may be INFINITY. */
    gboolean wait_at_start;   /* A URI that fails from the start is tried as long. */

    /* Hears once of each loss, as standard error does. It gets `video.data`, and may be NULL. */
    void (*on_loss)(const GError *cause, gpointer data);
} NbFeedParams;

/* Takes a path or a URI, and does not connect yet. No error or message holds its credentials. */
NbFeed *nb_feed_new(const char *location, const NbFeedParams *params);
void nb_feed_free(NbFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbFeed, nb_feed_free)

/* Waits for the next frame, which is the caller's: upright, in one of NB_VIDEO_FORMATS, never
 * damaged and not yet mapped. NULL at the end, once stopped, and on a failure, which sets `error`;
 * a live source that is given up is a failure. The buffer has
 * - as PTS the stream time, which goes on across connections; none if a file has none;
 * - as offset its number: in a recording its place, and in a live source a count of those given;
 * - the flag DISCONT only if it is the first after a loss;
 * - if live, the time of its arrival as a `timestamp/x-unix` reference timestamp. */
GstSample *nb_feed_next(NbFeed *feed, GError **error);

/* Whether it is a camera or the like, or is being waited for as one. */
gboolean nb_feed_is_live(const NbFeed *feed);

/* The part read so far, from 0 to 1; 0 if not known. */
double nb_feed_progress(const NbFeed *feed);
