/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a class may be called, and lists of class names as users type them. */
#pragma once

#include "base/error.h"
#include "kernels/api.h"

#include <glib.h>

#define NB_UNKNOWN_NAME "unknown"

/* Refuses an empty or overlong name, one that is not UTF-8 or has control characters, and
 * "unknown". */
NB_API gboolean nb_check_class_name(const char *name, GError **error);

/* Refuses also a list that is empty, too long, or has a name twice. */
NB_API gboolean nb_check_class_names(char *const *names, GError **error);

/* The index of `name` in a list that ends in NULL, or -1. */
NB_API int nb_class_index(char *const *names, const char *name);

/* Either may be NULL. */
static inline gboolean nb_class_lists_equal(char *const *a, char *const *b)
{
    return a && b ? g_strv_equal((const char *const *)a, (const char *const *)b) : a == b;
}

/* Splits at commas and trims each name; "\," is a comma within a name. NULL if there is none. */
NB_API GStrv nb_class_list_parse(const char *text);

/* What nb_class_list_parse() reads back. NULL for NULL. */
NB_API char *nb_class_list_join(char *const *names);
