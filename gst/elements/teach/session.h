/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One teaching session: the settings, the teacher, the controls and the frame that is pointed at.
 *
 * Any thread may call these. Failures go to the caller, and onto the picture. */
#pragma once

#include "elements/teach/controls.h"
#include "elements/teach/teacher.h"

#include <gst/video/video.h>

/* The element reads and writes the fields down to `quitting`, with the lock. */
typedef struct NbSession {
    GMutex lock;
    char *location, *examples;
    NbLessonRecipe recipe;
    gboolean autosave, unsaved;
    NbControls controls;
    NbTeachMarks *marks; /* NULL when what they show has changed. */
    gboolean quitting;

    gboolean flowing;  /* From the first frame until the stop, the lesson stays the same one. */
    char *opened_with; /* The properties that the lesson was opened with, as one string. */
    gboolean has_refused_quit; /* Because the save failed; the next Q quits all the same. */
    NbTeacher *teacher;
    char *status;
    GstBuffer *frame; /* The last one sent on; NULL if there is none to point at. */
    GstVideoInfo info;
    guint64 frame_number;
    char *file; /* The frame's input, if an event has named it. */
    int width, height;
} NbSession;

/* Frees all but the properties. */
void nb_session_clear(NbSession *session);

/* Opens the lesson, and waits for the model of what it already holds. The lesson outlives a stop,
 * and so can still be saved. */
gboolean nb_session_start(NbSession *session, GError **error);
void nb_session_stop(NbSession *session);

/* Takes the buffer as the frame that is pointed at. FALSE if it cannot be read. An example that
 * waited for it and lies outside sets `warning`. */
gboolean nb_session_set_frame(NbSession *session, GstBuffer *buffer, const GstVideoInfo *info,
                              const char *file, guint64 number, GError **warning, GError **error);
void nb_session_drop_frame(NbSession *session);
/* Copies the frame, so that its memory goes back to whoever lent it. */
void nb_session_detach_frame(NbSession *session);

/* A writable buffer with the frame's pixels and the marks; NULL if there is no frame. */
GstBuffer *nb_session_present(NbSession *session);

/* As nb_teacher_get_fit(); only while started. */
gboolean nb_session_get_fit(NbSession *session, guint known_serial, NbFit *fit);

/* These two set `error` and yet succeed if only the autosave has failed. */
gboolean nb_session_teach(NbSession *session, const char *label, NbRect rect, GError **error);
/* FALSE, with no error, if there is no example. */
gboolean nb_session_undo(NbSession *session, GError **error);
gboolean nb_session_save(NbSession *session, GError **error);

/* Does what a navigation event asks, and returns what that was. A quit whose save fails counts as
 * a save, the first time. */
NbTeachAction nb_session_navigate(NbSession *session, GstEvent *event, GError **error);
