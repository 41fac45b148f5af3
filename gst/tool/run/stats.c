/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GstStructure as JSON. */
#include "tool/run/stats.h"

#include "base/save.h"
#include "tool/json.h"

static void add_value(JsonBuilder *builder, const char *name, const GValue *value);

static void add_structure(JsonBuilder *builder, const char *name, const GstStructure *structure)
{
    nb_json_begin_object(builder, name);
    for (int i = 0; i < gst_structure_n_fields(structure); i++) {
        const char *field = gst_structure_nth_field_name(structure, i);

        add_value(builder, field, gst_structure_get_value(structure, field));
    }
    json_builder_end_object(builder);
}

static void add_value(JsonBuilder *builder, const char *name, const GValue *value)
{
    g_auto(GValue) number = G_VALUE_INIT;

    if (GST_VALUE_HOLDS_STRUCTURE(value)) {
        add_structure(builder, name, gst_value_get_structure(value));
    } else if (GST_VALUE_HOLDS_ARRAY(value)) {
        nb_json_begin_array(builder, name);
        for (guint i = 0; i < gst_value_array_get_size(value); i++)
            add_value(builder, NULL, gst_value_array_get_value(value, i));
        json_builder_end_array(builder);
    } else if (G_VALUE_HOLDS_STRING(value)) {
        nb_json_add_string(builder, name, g_value_get_string(value));
    } else if (G_VALUE_HOLDS_BOOLEAN(value)) {
        nb_json_add_boolean(builder, name, g_value_get_boolean(value));
    } else if (G_VALUE_HOLDS_DOUBLE(value)) {
        nb_json_add_double(builder, name, g_value_get_double(value));
    } else if (g_value_transform(value, g_value_init(&number, G_TYPE_INT64))) {
        nb_json_add_int(builder, name, g_value_get_int64(&number));
    }
}

gboolean nb_stats_save(const GstStructure *stats, const char *path, GError **error)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    add_structure(builder, NULL, stats);
    g_autofree char *text = nb_json_to_string(builder);
    return nb_save_bytes(path, text, strlen(text), error);
}
