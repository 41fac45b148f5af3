/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a program of this project starts, is interrupted and ends. */
#pragma once

#include <glib.h>

typedef enum NbExit {
    NB_EXIT_SUCCESS,
    NB_EXIT_FAILURE,
    NB_EXIT_USAGE,
} NbExit;

/* Call it first. Text follows the locale, numbers never do, a closed pipe becomes a write error,
 * and GST_DEBUG=nb*:4 shows the engine's log. */
void nb_program_start(void);

/* Reports `error`, which may be NULL, or else any output that could not be written. */
NbExit nb_program_finish(const GError *error);

/* From now on the first SIGINT, SIGTERM or SIGHUP only makes nb_interrupted() true, for work that
 * must be closed properly. A second one, a second or more later, ends the process. */
void nb_catch_interrupts(void);
/* For work that may block where it cannot ask: the process ends so long after the first one. */
void nb_limit_time_after_interrupt(guint seconds);
/* Any thread may ask. */
gboolean nb_interrupted(void);
