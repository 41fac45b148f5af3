/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replacing a file whole.
 *
 * A failure or a kill at any point leaves the old file as it was. A symbolic link is followed, and
 * the old file's permissions are kept, with its owner where that is allowed. A device or a pipe,
 * which cannot be replaced, is written directly. Every error names the path. */
#pragma once

#include "base/error.h"

NB_API gboolean nb_save_bytes(const char *path, const void *data, gsize size, GError **error);

/* Whether a save to `path` could begin; for refusing before long work. Changes nothing. */
NB_API gboolean nb_save_check(const char *path, GError **error);
