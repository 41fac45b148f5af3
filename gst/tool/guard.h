/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a command's outputs off its inputs, under whatever names they go. */
#pragma once

#include <glib.h>

/* A set of files that must not be written to. */
typedef struct NbGuard NbGuard;

NbGuard *nb_guard_new(void);
void nb_guard_free(NbGuard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbGuard, nb_guard_free)

/* What is not an existing regular file is ignored, as is NULL. */
void nb_guard_add(NbGuard *guard, const char *path);
void nb_guard_add_all(NbGuard *guard, char *const *paths);

/* NB_ERROR_USAGE if `path` is one of them. It may be NULL. */
gboolean nb_guard_check(const NbGuard *guard, const char *path, GError **error);
