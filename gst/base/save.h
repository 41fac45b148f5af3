/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replacing a file whole: write a temporary file beside it, sync it, rename it.
 *
 * A failure or a kill at any point leaves the old file as it was. A symbolic link is followed and
 * the old file's permissions are kept. A device or a pipe, which cannot be replaced, is written
 * directly. Every error names the path. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct NbSave NbSave;

NB_API NbSave *nb_save_begin(const char *path, GError **error);

/* Where to write; owned by `save`. Writes need no checks, since nb_save_commit() reports them. */
NB_API FILE *nb_save_stream(NbSave *save);

/* Puts the file in place. Afterwards, whatever the result, `save` can only be freed. */
NB_API gboolean nb_save_commit(NbSave *save, GError **error);

/* Discards what was not committed. */
NB_API void nb_save_free(NbSave *save);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbSave, nb_save_free)

/* All of the above, for contents that are already in memory. */
NB_API gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error);

/* Whether a save to `path` could begin; for refusing before long work. Changes nothing. */
NB_API gboolean nb_save_check(const char *path, GError **error);
