/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the memory that is left from /proc, the cgroup tree and the resource limits. */
#include "base/resources.h"

#include <string.h>
#include <sys/resource.h>

#define KIB 1024

static const struct {
    const char *controller; /* As in /proc/self/cgroup. */
    const char *root, *limit, *usage, *cache;
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "\ninactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "\ntotal_inactive_file "},
};

/* The number that follows `key` in the file, or `fallback`. */
static guint64 read_number(const char *folder, const char *name, const char *key, guint64 fallback)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, key) : NULL;
    char *end;
    guint64 number;

    if (!found)
        return fallback;
    found += strlen(key);
    number = g_ascii_strtoull(found, &end, 10);
    return end == found ? fallback : number;
}

static guint64 remainder_of(guint64 limit, guint64 used)
{
    return limit - MIN(used, limit);
}

/* A limit on any ancestor binds too. Idle file cache counts as free. */
static guint64 left_by_cgroups(const char *membership, guint h)
{
    const char *found = strstr(membership, hierarchies[h].controller);
    g_autofree char *folder = NULL;
    guint64 left = G_MAXUINT64;

    if (!found)
        return left;
    found += strlen(hierarchies[h].controller);
    folder = g_strdup_printf("%s%.*s", hierarchies[h].root, (int)strcspn(found, "\n"), found);
    while (g_str_has_prefix(folder, hierarchies[h].root)) {
        guint64 limit = read_number(folder, hierarchies[h].limit, "", G_MAXUINT64);
        guint64 usage = read_number(folder, hierarchies[h].usage, "", 0);
        guint64 cache = read_number(folder, "memory.stat", hierarchies[h].cache, 0);

        left = MIN(left, remainder_of(limit, remainder_of(usage, cache)));
        *strrchr(folder, '/') = '\0';
    }
    return left;
}

static guint64 left_by_limit(int resource, const char *key)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return G_MAXUINT64;
    return remainder_of(limit.rlim_cur, read_number("/proc/self", "status", key, 0) * KIB);
}

guint64 nb_memory_available(void)
{
    g_autofree char *membership = NULL;
    guint64 left = read_number("/proc", "meminfo", "MemAvailable:", G_MAXUINT64 / KIB) * KIB;
    guint64 address_space = left_by_limit(RLIMIT_AS, "VmSize:");
    guint64 data = left_by_limit(RLIMIT_DATA, "VmData:");

    if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL)) {
        for (guint h = 0; h < G_N_ELEMENTS(hierarchies); h++) {
            guint64 in_group = left_by_cgroups(membership, h);

            left = MIN(left, in_group);
        }
    }
    return MIN(left, MIN(address_space, data));
}
