/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a file's path, and whether two paths are one file. */
#pragma once

#include <glib.h>

/* What follows the last dot of the last component; "" if it has none. Points into `path`. */
const char *nb_path_extension(const char *path);

/* All before that dot; a name such as ".png" stays whole. Free it with g_free(). */
char *nb_path_stem(const char *path);

/* Whether the extension is, in any letter case, one of a lower-case list such as "|jpg|jpeg|". */
gboolean nb_path_has_extension(const char *path, const char *list);

/* A form in which names are equal if Windows or macOS would take them to be. Free it with
 * g_free(). */
char *nb_path_fold(const char *path);

gboolean nb_path_make_parents(const char *path, GError **error);

/* A file of the project's, in a folder that is given from the executable's own: as installed, or in
 * the build tree. NULL if it is in neither. Free it with g_free(). */
char *nb_find_own_file(const char *installed, const char *built, const char *name);

/* The files that a command reads, under whatever names they go, to keep its outputs off them. */
typedef GHashTable NbInputFiles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbInputFiles, g_hash_table_unref)

NbInputFiles *nb_input_files_new(void);

/* What is not an existing regular file is ignored, as is NULL. */
void nb_input_files_add(NbInputFiles *files, const char *path);
void nb_input_files_add_all(NbInputFiles *files, char *const *paths);

/* NB_ERROR_USAGE if `output`, which may be NULL, is one of them. */
gboolean nb_check_output(NbInputFiles *files, const char *output, GError **error);
