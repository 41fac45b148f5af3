/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results to standard output, checked; messages and progress to standard error. Any thread may call
 * these. */
#pragma once

#include <glib.h>

/* Buffered. A failure is remembered for nb_print_flush(), which ends every program. */
void nb_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Call it after each record of a long output. Fails if anything so far could not be written. */
gboolean nb_print_flush(GError **error);

/* One line on standard error, after "nbclassify: ". It takes the place of any progress line.
 * Control characters other than line breaks and tabs are replaced. */
void nb_message(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* While muted, messages are dropped. Use it around work that is done twice. */
void nb_messages_mute(gboolean muted);
gboolean nb_messages_are_muted(void);

/* One line that shows how far long work has come. It appears only on a terminal, and only once the
 * work has taken a moment. */
typedef struct NbProgress NbProgress;

/* Shows as "Measuring 120/4000 images, 12 s left". A `total` of 0 is not known. */
NbProgress *nb_progress_new(const char *verb, const char *unit, guint64 total);
/* Erases the line. */
void nb_progress_free(NbProgress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbProgress, nb_progress_free)

/* Cheap enough to call for every item. `note`, which may be NULL, ends the line. */
void nb_progress_update(NbProgress *progress, guint64 done, const char *note);
void nb_progress_set_total(NbProgress *progress, guint64 total);

/* Clears the line for other output; the next update draws it again. */
void nb_progress_erase(void);
