/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resolves lists of device names. */
#include "compute/devices.h"

#include "config.h"
#include "kernels/cpu.h"

#include <string.h>

#if NB_HAVE_OPENCL
#include "compute/opencl.h"
#endif

#define MODEL_KEY "model name\t: "

const char *const nb_split_names[] = {"learned", "two-phase", "fixed", NULL};

static gpointer describe_cpu(gpointer unused)
{
    static NbDeviceInfo cpu = {.name = "cpu", .type = "cpu", .automatic = TRUE};
    g_autofree char *info = NULL;
    const char *line =
        g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL) ? strstr(info, MODEL_KEY) : NULL;
    const char *name = line ? line + strlen(MODEL_KEY) : "CPU";

    cpu.description = g_utf8_make_valid(name, (gssize)strcspn(name, "\n"));
    cpu.platform = g_strdup(nb_cpu_name(nb_cpu_flags()));
    cpu.n_units = nb_cpu_count();
    return &cpu;
}

const NbDeviceInfo *nb_cpu_device(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, describe_cpu, NULL);
}

static gpointer list_devices(gpointer unused)
{
    GPtrArray *devices = g_ptr_array_new();

    g_ptr_array_add(devices, (gpointer)nb_cpu_device());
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
           (g_str_equal(name, "opencl") && device->thread) || g_str_equal(name, device->name);
}

static char *explain_no_devices(void)
{
#if NB_HAVE_OPENCL
    return nb_cl_explain_no_devices();
#else
    return g_strdup("this build has no OpenCL");
#endif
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
    if (all->len > 1)
        return nb_fail(error, NB_ERROR_DEVICE, "the device %s is missing; present: %s", name,
                       present->str);
    g_autofree char *cause = explain_no_devices();

    return nb_fail(error, NB_ERROR_DEVICE, "the device %s is missing (%s); present: %s", name,
                   cause, present->str);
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
            g_ptr_array_add(devices, i == 0 ? (gpointer)nb_cpu_device() : all_devices()->pdata[i]);
    }
    return devices;
}
