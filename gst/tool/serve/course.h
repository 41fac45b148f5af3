/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one or more watches are taught: their examples, the moments that wait for a label, and the
 * model, which follows each change. Main thread only. */
#pragma once

#include "learn/fit.h"
#include "tool/serve/album.h"
#include "tool/serve/player.h"
#include "tool/serve/sight.h"
#include "tool/sources/mask.h"

typedef struct NbCourse {
    char *name;
    NbKind kind;
    gboolean is_taught; /* Otherwise its model was made elsewhere. */
    char *model_path;
    NbAlbum *examples;
    NbAlbum *review; /* Labelled by why each was kept. */

    NbModel *model; /* NULL until there is enough to tell apart. */
    char *problem;  /* Why the model is not the newest; or NULL. */
    NbFitReport report;
    gboolean checked; /* As in NbFitting. */
    gint64 fitted;    /* An id for the last fit. */
    double fit_seconds;
    gboolean is_fitting;

    gboolean is_behind; /* Something has changed since the last fit began. */
    gpointer work;      /* The fit that waits or runs. */
    NbFileWatch model_file;
    GArray *dismissed; /* The last NbThumbnail that were deleted from review. */
    gint64 last_replaced, retry_at;
    _Atomic(GFunc) on_model; /* NULL once closed, which the fitting thread asks too. */
    gpointer data;
} NbCourse;

/* `on_model` is called with the course and `data` after `model` has changed. `old` is the
 * watch's last course, or NULL: if both name one `model` file that is now broken, its model runs
 * on. */
NbCourse *nb_course_open(const NbWatchConfig *watch, const NbCourse *old, GFunc on_model,
                         gpointer data);
void nb_course_close(NbCourse *course);

gboolean nb_course_fits(const NbCourse *course, const NbWatchConfig *watch);

/* Reads a model that was made elsewhere again, if its file has changed; and tries again to fit one
 * that could not be saved. */
void nb_course_poll(NbCourse *course);

/* Reads the model or the examples again, whether or not they have changed. */
void nb_course_reload(NbCourse *course);

/* Keeps the moment for review, if there is something to be learned from it. */
void nb_course_offer(NbCourse *course, const NbSight *sight, gint64 time, gboolean changed);

/* Each of these four changes the files and starts a fit. An anomaly's label is always "normal". */
gboolean nb_course_teach(NbCourse *course, const char *label, NbImage *cut, gint64 time,
                         GError **error);
/* Moves an example or a moment, and copies any other photo. After the last photo, call
 * nb_album_sync() on `examples`. */
gboolean nb_course_label(NbCourse *course, NbPhoto *photo, const char *label, GError **error);
/* Of a photo; or with NULL, of a frame. The mask's labels index `names`. Returns the example. */
NbPhoto *nb_course_paint(NbCourse *course, NbPhoto *photo, NbFrame *frame, const NbMask *mask,
                         char *const *names, GError **error);
gboolean nb_course_delete(NbCourse *course, NbPhoto *photo, GError **error);
