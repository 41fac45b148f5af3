/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a file's path. */
#pragma once

#include <glib.h>

/* What follows the last dot of the last component; "" if it has none. Points into `path`. */
const char *nb_path_extension(const char *path);

/* Whether that is, in any letter case, one of a lower-case list such as "|jpg|jpeg|". */
gboolean nb_path_has_extension(const char *path, const char *list);

/* A form in which names are equal if Windows or macOS would take them to be. Free it with
 * g_free(). */
char *nb_path_fold(const char *path);

gboolean nb_path_make_parents(const char *path, GError **error);
