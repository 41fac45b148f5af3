/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replacing a file whole.
 *
 * A failure or a kill at any point leaves the old file as it was. A symbolic link is followed, and
 * the old file's permissions are kept, with its owner where that is allowed. A device or a pipe,
 * which cannot be replaced, is written directly. Every error names the path. */
#pragma once

#include "base/error.h"

typedef struct NbSaver NbSaver;

/* For a file that is written piece by piece. Freeing it unfinished leaves the old file. */
NB_API NbSaver *nb_saver_new(const char *path, GError **error);
NB_API void nb_saver_free(NbSaver *saver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSaver, nb_saver_free)

/* FALSE once any write has failed; nb_saver_finish() then says why. */
NB_API gboolean nb_saver_write(NbSaver *saver, const void *data, gsize size);

/* Puts the new file in place. Call it once. */
NB_API gboolean nb_saver_finish(NbSaver *saver, GError **error);

/* All of that in one call. */
NB_API gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error);

/* Whether a save to `path` could begin; for refusing before long work. Changes nothing. */
NB_API gboolean nb_save_check(const char *path, GError **error);
