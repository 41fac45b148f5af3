/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the cores and the memory that are left from /proc, the cgroup tree and the resource limits.
 */
#include "base/resources.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#define KIB 1024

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

/* Idle file cache counts as free. */
static guint64 memory_in(const char *group, gboolean v1)
{
    const guint64 limit =
        read_number(group, v1 ? "memory.limit_in_bytes" : "memory.max", "", G_MAXUINT64);
    const guint64 usage =
        read_number(group, v1 ? "memory.usage_in_bytes" : "memory.current", "", 0);
    const guint64 cache =
        read_number(group, "memory.stat", v1 ? "\ntotal_inactive_file " : "\ninactive_file ", 0);

    return remainder_of(limit, remainder_of(usage, cache));
}

/* No quota is "max", or -1, which reads as the largest number. */
static guint64 cores_in(const char *group, gboolean v1)
{
    const guint64 quota = read_number(group, v1 ? "cpu.cfs_quota_us" : "cpu.max", "", G_MAXUINT64);
    const guint64 period =
        read_number(group, v1 ? "cpu.cfs_period_us" : "cpu.max", v1 ? "" : " ", 1);

    return MAX(quota / MAX(period, 1), 1);
}

guint64 nb_cgroup_allowance(const char *root, const char *controller)
{
    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL), *text = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
    guint64 least = G_MAXUINT64;

    for (char **line = lines; *line; line++) {
        /* "ID:CONTROLLERS:GROUP", with no controllers in version 2. */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        g_auto(GStrv) names = g_strsplit(g_strv_length(fields) == 3 ? fields[1] : "none", ",", -1);
        const gboolean v1 = *names != NULL;

        if (v1 && !g_strv_contains((const char *const *)names, controller))
            continue;
        g_autofree char *top =
            g_build_filename(root, "sys/fs/cgroup", v1 ? controller : NULL, NULL);
        g_autofree char *group = g_strconcat(top, fields[2], NULL);

        for (; g_str_has_prefix(group, top); *strrchr(group, '/') = '\0') {
            const guint64 own = (g_str_equal(controller, "cpu") ? cores_in : memory_in)(group, v1);

            least = MIN(least, own);
        }
    }
    return least;
}

guint nb_cpu_count(void)
{
    const guint64 quota = nb_cgroup_allowance("/", "cpu");
    cpu_set_t mask;
    const guint64 n_cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? (guint)CPU_COUNT(&mask)
                                                                          : g_get_num_processors();

    return MIN(n_cores, quota);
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
    const guint64 system =
        read_number("/proc", "meminfo", "MemAvailable:", G_MAXUINT64 / KIB) * KIB;
    const guint64 groups = nb_cgroup_allowance("/", "memory");
    const guint64 address_space = left_by_limit(RLIMIT_AS, "VmSize:");
    const guint64 data = left_by_limit(RLIMIT_DATA, "VmData:");

    return MIN(MIN(system, groups), MIN(address_space, data));
}
