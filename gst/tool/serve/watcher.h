/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A watch at work: its steadied state and its history. Main thread only. */
#pragma once

#include "tool/serve/course.h"

typedef struct NbWatcher {
    const NbWatchConfig *config; /* Borrowed, as the course is. */
    NbCourse *course;
    NbEye *eye;
    NbModel *model; /* The eye's; or NULL. */

    const char *label; /* The state; interned. NULL if not known. */
    gint64 since;      /* Microseconds since 1970; 0 if not known. */
    NbSight *sight;    /* The last; NULL while the camera is off. */
    GBytes *snapshot;  /* A JPEG of the last change; or NULL. */
    NbAlbum *history;  /* A picture of each change, labelled by its state or "unknown". */

    NbState state;
    gint64 offered_at, announced_at;
} NbWatcher;

NbWatcher *nb_watcher_new(const char *name);
void nb_watcher_free(NbWatcher *watcher);

/* Call it first, and after `config` or the course's model changes. Returns whether the watcher has
 * a new eye. */
gboolean nb_watcher_configure(NbWatcher *watcher, const NbWatchConfig *config, NbCourse *course);

/* Takes the sight. The first one after a new eye or a lost camera sets the state at once. */
void nb_watcher_see(NbWatcher *watcher, NbSight *sight, const NbFrame *frame);
void nb_watcher_lose(NbWatcher *watcher);

/* The classes of the configuration, then of the examples, then of the model, each once. */
GStrv nb_watcher_list_classes(const NbWatcher *watcher);
