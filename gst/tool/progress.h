/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One line on standard error that shows how far long work has come. It appears only on a terminal,
 * and only once the work has taken a moment. Any thread may update it. */
#pragma once

#include <glib.h>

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
