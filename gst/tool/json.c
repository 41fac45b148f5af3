/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shorthand for JsonBuilder, and a printer that writes 0.91 where JsonGenerator has
 * 0.91000000000000003. */
#include "tool/json.h"

#include "base/save.h"
#include "tool/print.h"

#include <math.h>

static JsonBuilder *member(JsonBuilder *builder, const char *name)
{
    return name ? json_builder_set_member_name(builder, name) : builder;
}

void nb_json_add_string(JsonBuilder *builder, const char *name, const char *value)
{
    if (value)
        json_builder_add_string_value(member(builder, name), value);
    else
        json_builder_add_null_value(member(builder, name));
}

void nb_json_add_int(JsonBuilder *builder, const char *name, gint64 value)
{
    json_builder_add_int_value(member(builder, name), value);
}

void nb_json_add_double(JsonBuilder *builder, const char *name, double value)
{
    json_builder_add_double_value(member(builder, name), value);
}

void nb_json_add_boolean(JsonBuilder *builder, const char *name, gboolean value)
{
    json_builder_add_boolean_value(member(builder, name), value);
}

void nb_json_add_strv(JsonBuilder *builder, const char *name, const char *const *values)
{
    nb_json_begin_array(builder, name);
    for (; *values; values++)
        nb_json_add_string(builder, NULL, *values);
    json_builder_end_array(builder);
}

void nb_json_begin_object(JsonBuilder *builder, const char *name)
{
    json_builder_begin_object(member(builder, name));
}

void nb_json_begin_array(JsonBuilder *builder, const char *name)
{
    json_builder_begin_array(member(builder, name));
}

static void append_node(GString *out, JsonNode *node);

static void append_string(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    g_string_append_c(out, '"');
    for (const char *c = valid; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_printf(out, "\\%c", *c);
        else if (g_ascii_iscntrl(*c))
            g_string_append_printf(out, "\\u%04x", (guint)*c);
        else
            g_string_append_c(out, *c);
    }
    g_string_append_c(out, '"');
}

static void append_object(GString *out, JsonObject *object)
{
    g_autoptr(GList) names = json_object_get_members(object);

    g_string_append_c(out, '{');
    for (const GList *name = names; name; name = name->next) {
        if (name != names)
            g_string_append_c(out, ',');
        append_string(out, name->data);
        g_string_append_c(out, ':');
        append_node(out, json_object_get_member(object, name->data));
    }
    g_string_append_c(out, '}');
}

static void append_array(GString *out, JsonArray *array)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < json_array_get_length(array); i++) {
        if (i)
            g_string_append_c(out, ',');
        append_node(out, json_array_get_element(array, i));
    }
    g_string_append_c(out, ']');
}

static void append_node(GString *out, JsonNode *node)
{
    const GType type = json_node_get_value_type(node);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (JSON_NODE_HOLDS_OBJECT(node))
        append_object(out, json_node_get_object(node));
    else if (JSON_NODE_HOLDS_ARRAY(node))
        append_array(out, json_node_get_array(node));
    else if (type == G_TYPE_STRING)
        append_string(out, json_node_get_string(node));
    else if (type == G_TYPE_INT64)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, json_node_get_int(node));
    else if (type == G_TYPE_BOOLEAN)
        g_string_append(out, json_node_get_boolean(node) ? "true" : "false");
    else if (type == G_TYPE_DOUBLE && isfinite(json_node_get_double(node)))
        g_string_append(out,
                        g_ascii_formatd(number, sizeof number, "%.9g", json_node_get_double(node)));
    else
        g_string_append(out, "null");
}

static char *nb_json_to_string(JsonBuilder *builder)
{
    g_autoptr(JsonNode) root = json_builder_get_root(builder);
    GString *out = g_string_new(NULL);

    append_node(out, root);
    g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

void nb_json_print(JsonBuilder *builder)
{
    g_autofree char *text = nb_json_to_string(builder);

    nb_print("%s", text);
}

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
