/* Names for the files that `run` writes for each input, and keeping them off the inputs. */
#pragma once

#include <glib.h>

/* A relative path without extension for each NbMedia, different for different inputs: its path
 * below the folder that was named. Where those clash, more of their paths is kept, and then their
 * extensions. */
GStrv nb_paths_stems(const GPtrArray *inputs);

/* Users' text as one component of a path. */
char *nb_paths_component(const char *text);

/* What follows the last dot of the last component, borrowed; "" if there is none. */
const char *nb_paths_extension(const char *path);

gboolean nb_paths_make_parents(const char *path, GError **error);

/* A set of files that must not be written to, under whatever name. */
GHashTable *nb_guard_new(void);
/* What is not an existing regular file is ignored, as is NULL. */
void nb_guard_add(GHashTable *guard, const char *path);
/* NB_ERROR_USAGE if `path` is one of them. It may be NULL. */
gboolean nb_guard_check(GHashTable *guard, const char *path, GError **error);
