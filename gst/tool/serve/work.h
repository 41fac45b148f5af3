/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Work that is kept off the main thread, which alone touches the service's state. */
#pragma once

#include <glib.h>

/* Each has its own threads, so that none of these waits for another. */
typedef enum NbQueue {
    NB_QUEUE_CLASSIFYING,
    NB_QUEUE_FITTING, /* One at a time. */
    NB_QUEUE_PICTURES,
    NB_N_QUEUES,
} NbQueue;

typedef void NbWorkFunc(gpointer data);

/* From the main thread: calls `work` on another, and then `done` on the main one. Returns a
 * handle for nb_work_hurry(), which is valid until `done` is called. */
gpointer nb_work(NbQueue queue, NbWorkFunc *work, NbWorkFunc *done, gpointer data);

/* Makes that work the next to begin, if it has not yet. */
void nb_work_hurry(NbQueue queue, gpointer item);

/* As nb_work(), but on a thread of its own, which nobody joins: it may hang without harm to the
 * rest. */
void nb_work_apart(const char *name, NbWorkFunc *work, NbWorkFunc *done, gpointer data);

/* Runs the main context until all work is done. FALSE if that took too long. */
gboolean nb_work_finish(double seconds);

/* A number that is never given again, in this process or a later one. Any thread may ask. */
gint64 nb_next_id(void);
