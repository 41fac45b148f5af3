/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a camera on a thread of its own. A file or a folder plays in real time, in a loop. */
#pragma once

#include "engine/image.h"

/* Reference counted, and never changes. */
typedef struct NbFrame {
    gint64 id;
    NbImage *image;
    gint64 time;     /* When it was taken, in microseconds since 1970; of a file, by its date. */
    double position; /* In a file or a folder, from 0 to 1. NaN if live. */
} NbFrame;

/* Takes the image. NULL for NULL. */
NbFrame *nb_frame_new(NbImage *image, gint64 time, double position);
NbFrame *nb_frame_ref(NbFrame *frame);
void nb_frame_unref(NbFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbFrame, nb_frame_unref)

typedef struct NbPlayer NbPlayer;

/* Called on the main thread with the newest frame; or with NULL, and why there is none. */
typedef void NbPlayerFunc(NbFrame *frame, const char *problem, gpointer data);

NbPlayer *nb_player_start(const char *location, double fps, NbPlayerFunc *func, gpointer data);

/* Does not wait. `func` is not called again. */
void nb_player_stop(NbPlayer *player);

/* The frame at a position of a file or a folder. Slow; any thread may call it. */
NbFrame *nb_frame_read_at(const char *location, double position, GError **error);
