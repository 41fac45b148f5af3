/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the CPU's threads, and resolves lists of device names. */
#include "compute/devices.h"

#include "config.h"
#include "kernels/cpu.h"

#include <sched.h>
#include <string.h>

#if NB_HAVE_OPENCL
#include "compute/opencl.h"
#endif

#define CGROUP_ROOT "/sys/fs/cgroup"

static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The rest of the first line of `text` that starts with `key`. */
static char *find_line(const char *text, const char *key)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, key))
            return g_strdup(*line + strlen(key));
    }
    return NULL;
}

/* Applies "QUOTA PERIOD"; anything else, such as "max" or -1, is no limit. */
static guint apply_quota(guint count, const char *text)
{
    char *rest;
    const gint64 quota = g_ascii_strtoll(text, &rest, 10);
    const gint64 period = g_ascii_strtoll(rest, NULL, 10);

    return quota > 0 && period > 0 ? (guint)CLAMP(quota / period, 1, count) : count;
}

static guint apply_cgroups(guint count)
{
    g_autofree char *groups = read_file("/proc/self", "cgroup");
    g_autofree char *own = find_line(groups, "0::");
    g_autofree char *folder = g_strconcat(CGROUP_ROOT, own, NULL);
    g_autofree char *v1_quota = read_file(CGROUP_ROOT, "cpu/cpu.cfs_quota_us");
    g_autofree char *v1_period = read_file(CGROUP_ROOT, "cpu/cpu.cfs_period_us");
    g_autofree char *v1 = g_strconcat(v1_quota, v1_period, NULL);

    while (g_str_has_prefix(folder, CGROUP_ROOT)) {
        g_autofree char *limit = read_file(folder, "cpu.max");

        count = apply_quota(count, limit);
        *strrchr(folder, '/') = '\0';
    }
    return apply_quota(count, v1);
}

guint nb_cpu_count(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return apply_cgroups(g_get_num_processors());
    return apply_cgroups(CPU_COUNT(&allowed));
}

static gpointer describe_cpu(gpointer unused)
{
    static NbDeviceInfo cpu = {.name = "cpu", .type = "cpu", .automatic = TRUE};
    g_autofree char *info = read_file("/proc", "cpuinfo");
    g_autofree char *name = find_line(info, "model name\t: ");

    cpu.description = g_utf8_make_valid(name ? name : "CPU", -1);
    cpu.platform = g_strdup(nb_cpu_level_name(nb_cpu_level()));
    cpu.n_units = nb_cpu_count();
    return &cpu;
}

static NbDeviceInfo *cpu_device(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, describe_cpu, NULL);
}

static gpointer list_devices(gpointer unused)
{
    GPtrArray *devices = g_ptr_array_new();

    g_ptr_array_add(devices, cpu_device());
#if NB_HAVE_OPENCL
    nb_cl_list_devices(devices);
#endif
    return devices;
}

static const GPtrArray *all_devices(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_devices, NULL);
}

static gboolean is_named(const NbDeviceInfo *device, const char *name)
{
    return g_str_equal(name, "all") || (g_str_equal(name, "auto") && device->automatic) ||
           (g_str_equal(name, "opencl") && device->id) || g_str_equal(name, device->name);
}

static gboolean refuse(const char *name, GError **error)
{
    const GPtrArray *all = all_devices();
    g_autoptr(GString) present = g_string_new(NULL);

    for (guint i = 0; i < all->len; i++) {
        const NbDeviceInfo *device = all->pdata[i];

        g_string_append_printf(present, "%s%s (%s)", i ? ", " : "", device->name,
                               device->description);
    }
    if (!g_regex_match_simple("^opencl(:[0-9]+)?$", name, 0, 0))
        return nb_fail(error, NB_ERROR_USAGE,
                       "the device \"%s\" is not auto, cpu, opencl or opencl:N; present: %s", name,
                       present->str);
    return nb_fail(error, NB_ERROR_DEVICE, "the device %s is missing%s; present: %s", name,
                   !NB_HAVE_OPENCL ? " (this build has no OpenCL)"
                   : all->len == 1 ? " (no OpenCL driver offers one)"
                                   : "",
                   present->str);
}

/* Sets a bit in `chosen` for each device that `name` stands for. */
static gboolean choose(const char *name, guint *chosen, GError **error)
{
    const GPtrArray *all;
    guint found = 0;

    if (g_str_equal(name, "cpu")) {
        *chosen |= 1;
        return TRUE;
    }
    all = all_devices();
    for (guint i = 0; i < all->len; i++)
        found |= (guint)is_named(all->pdata[i], name) << i;
    *chosen |= found;
    return found || refuse(name, error);
}

gboolean nb_devices_are_automatic(const char *list)
{
    g_autofree char *text = g_ascii_strdown(list ? list : "", -1);

    return *g_strstrip(text) == '\0' || g_str_equal(text, "auto");
}

GPtrArray *nb_devices_find(const char *list, GError **error)
{
    g_autofree char *text = g_ascii_strdown(nb_devices_are_automatic(list) ? "auto" : list, -1);
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    GPtrArray *devices;
    guint chosen = 0;

    for (char **name = names; *name; name++) {
        if (!choose(g_strstrip(*name), &chosen, error))
            return NULL;
    }
    devices = g_ptr_array_new();
    for (guint i = 0; i < NB_MAX_DEVICES; i++) {
        if (chosen & 1U << i)
            g_ptr_array_add(devices, i == 0 ? cpu_device() : all_devices()->pdata[i]);
    }
    return devices;
}
