/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify devices: what this machine has to compute on. */
#include "compute/devices.h"
#include "tool/commands.h"
#include "tool/json.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/table.h"

static GStrv memory_names(const NbDeviceInfo *device)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (guint memory = 0; nb_memory_names[memory]; memory++) {
        if (device->memories & 1U << memory)
            g_strv_builder_add(names, nb_memory_names[memory]);
    }
    return g_strv_builder_end(names);
}

static void print_json(const GPtrArray *devices)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    nb_json_begin_object(builder, NULL);
    nb_json_begin_array(builder, "devices");
    for (guint i = 0; i < devices->len; i++) {
        const NbDeviceInfo *device = devices->pdata[i];
        g_auto(GStrv) memories = memory_names(device);

        nb_json_begin_object(builder, NULL);
        nb_json_add_string(builder, "name", device->name);
        nb_json_add_string(builder, "description", device->description);
        nb_json_add_string(builder, "platform", device->platform);
        nb_json_add_string(builder, "type", device->type);
        nb_json_add_int(builder, "units", device->n_units);
        nb_json_add_boolean(builder, "auto", device->automatic);
        if (device->thread) {
            nb_json_add_strv(builder, "memory", (const char *const *)memories);
            nb_json_add_int(builder, "memory_bytes", (gint64)device->memory_bytes);
        }
        json_builder_end_object(builder);
    }
    json_builder_end_array(builder);
    json_builder_end_object(builder);
    nb_json_print(builder);
}

static void print_text(const GPtrArray *devices)
{
    static const char *const headings[] = {"Device", "Name", "Runs", "In auto", "Memory", "Units"};
    g_autoptr(NbTable) table = nb_table_new(G_N_ELEMENTS(headings), G_N_ELEMENTS(headings) - 1);

    for (gsize i = 0; i < G_N_ELEMENTS(headings); i++)
        nb_table_add(table, "%s", headings[i]);
    for (guint i = 0; i < devices->len; i++) {
        const NbDeviceInfo *device = devices->pdata[i];
        g_auto(GStrv) memories = memory_names(device);
        g_autofree char *list = g_strjoinv(",", memories);

        nb_table_add(table, "%s", device->name);
        nb_table_add(table, "%s", device->description);
        nb_table_add(table, "%s", device->platform);
        nb_table_add(table, "%s", device->automatic ? "yes" : "no");
        nb_table_add(table, "%s", *list ? list : "-");
        nb_table_add(table, "%u", device->n_units);
    }
    nb_table_print(table);
}

gboolean nb_command_devices(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        nb_options_new("",
                       "Lists the CPU and the OpenCL devices, by the names that --device takes.\n"
                       "Units are threads, or a device's compute units.",
                       NULL, entries);
    g_auto(GStrv) arguments = nb_options_parse(context, argc, argv, 0, 0, error);
    g_autoptr(GPtrArray) devices = arguments ? nb_devices_find("all", error) : NULL;

    if (!devices)
        return FALSE;
    (json ? print_json : print_text)(devices);
    return TRUE;
}
