/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lesson and its model, which a thread of its own fits again after each change.
 *
 * Any thread may call these. Only nb_teacher_new(), nb_teacher_save() and the last unref wait for
 * a fit. */
#pragma once

#include "elements/teach/lesson.h"
#include "model/model.h"

typedef struct NbTeacher NbTeacher;

/* The last fit that has finished. The caller owns the fields. */
typedef struct NbFit {
    guint serial;   /* Counts the fits, from 1. */
    NbModel *model; /* NULL if there was nothing to learn from, or on failure. */
    GError *error;
    guint n_examples;
    gboolean draft; /* From a part of the samples; a full fit follows. */
} NbFit;

void nb_fit_clear(NbFit *fit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbFit, nb_fit_clear)

/* Takes the lesson. Its models are called `name`. It fits the first before it returns, since
 * nbclassify must hear of a model, or of none, before its first frame. */
NbTeacher *nb_teacher_new(NbLesson *lesson, const char *name, GError **error);
NbTeacher *nb_teacher_ref(NbTeacher *teacher);
void nb_teacher_unref(NbTeacher *teacher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbTeacher, nb_teacher_unref)

/* Adds an example on `picture`. With no picture it waits for the region's frame. */
gboolean nb_teacher_add(NbTeacher *teacher, const NbRegion *region, const NbPicture *picture,
                        GError **error);

/* Takes the newest example back, and returns its class; NULL if there is none. */
char *nb_teacher_undo(NbTeacher *teacher);

/* Measures the examples that wait for this frame, and says whether there were any. Sets `warning`,
 * once the others are measured, if one lies outside it. `file` is NULL for a stream of one input,
 * which is no use for examples that are on several. */
gboolean nb_teacher_show(NbTeacher *teacher, const char *file, guint64 frame,
                         const NbPicture *picture, GError **warning);

/* Calls `func` with each NbLessonExample, oldest first; it must not call the teacher. */
void nb_teacher_foreach(NbTeacher *teacher, GFunc func, gpointer data);

/* Fills `fit` and returns TRUE, unless the last fit is still that of `known_serial`. */
gboolean nb_teacher_get_fit(NbTeacher *teacher, guint known_serial, NbFit *fit);

/* Writes the examples alone, and so needs no fit. */
gboolean nb_teacher_save_examples(NbTeacher *teacher, const char *path, GError **error);

/* Writes the examples and then their model; either path may be NULL. NB_ERROR_FAILED is a write
 * that failed, and NB_ERROR_INVALID a lesson that gives no model. */
gboolean nb_teacher_save(NbTeacher *teacher, const char *model_path, const char *examples_path,
                         GError **error);
