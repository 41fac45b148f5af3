/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input that never ends: a video starts again, a still repeats, and images take turns. */
#pragma once

#include <gst/gst.h>

typedef struct NbPlaylist NbPlaylist;

/* `inputs` holds NbMedia, and is borrowed. */
NbPlaylist *nb_playlist_new(const GPtrArray *inputs);
void nb_playlist_free(NbPlaylist *playlist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbPlaylist, nb_playlist_free)

typedef struct NbPlaylistFrame {
    GstSample *sample;  /* Valid until the next call. */
    const char *source; /* Its path in the folder; "" where there is one input. */
    guint64 number;     /* In its video; 0 for a still. */
    GstClockTime duration;
    gboolean live;
} NbPlaylistFrame;

/* FALSE on a failure, and with no error once nb_interrupted(). Among several inputs, one that
 * cannot be read is named once and passed over. */
gboolean nb_playlist_next(NbPlaylist *playlist, NbPlaylistFrame *frame, GError **error);
