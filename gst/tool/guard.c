/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells files apart by device and inode. */
#include "tool/guard.h"

#include "base/error.h"

#include <sys/stat.h>

struct NbGuard {
    GHashTable *identities;
};

static char *identify(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64)status.st_dev,
                           (guint64)status.st_ino);
}

NbGuard *nb_guard_new(void)
{
    NbGuard *guard = g_new(NbGuard, 1);

    guard->identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return guard;
}

void nb_guard_free(NbGuard *guard)
{
    g_hash_table_unref(guard->identities);
    g_free(guard);
}

void nb_guard_add(NbGuard *guard, const char *path)
{
    char *identity = identify(path);

    if (identity)
        g_hash_table_add(guard->identities, identity);
}

void nb_guard_add_all(NbGuard *guard, char *const *paths)
{
    for (; paths && *paths; paths++)
        nb_guard_add(guard, *paths);
}

gboolean nb_guard_check(const NbGuard *guard, const char *path, GError **error)
{
    g_autofree char *identity = identify(path);

    if (!identity || !g_hash_table_contains(guard->identities, identity))
        return TRUE;
    return nb_fail(error, NB_ERROR_USAGE, "%s is an input, and would be overwritten", path);
}
