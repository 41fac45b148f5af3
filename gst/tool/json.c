/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shorthand for JsonBuilder, and its output as one line. */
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
    g_autofree char *valid = value ? g_utf8_make_valid(value, -1) : NULL;

    if (valid)
        json_builder_add_string_value(member(builder, name), valid);
    else
        json_builder_add_null_value(member(builder, name));
}

void nb_json_add_int(JsonBuilder *builder, const char *name, gint64 value)
{
    json_builder_add_int_value(member(builder, name), value);
}

void nb_json_add_double(JsonBuilder *builder, const char *name, double value)
{
    if (isfinite(value))
        json_builder_add_double_value(member(builder, name), value);
    else
        json_builder_add_null_value(member(builder, name));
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

static gboolean shorten_number(const GMatchInfo *match, GString *out, gpointer unused)
{
    g_autofree char *digits = g_match_info_fetch(match, 0);
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append(out, g_ascii_formatd(text, sizeof text, "%.9g", g_ascii_strtod(digits, NULL)));
    return FALSE;
}

/* The generator writes 0.91 as 0.91000000000000003, and has no setting for that. */
GString *nb_json_to_line(JsonBuilder *builder)
{
    /* Numbers with a point or an exponent, outside strings. */
    g_autoptr(GRegex) numbers = g_regex_new(
        "\"([^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|\\d++[.e][\\d.e+-]+", G_REGEX_RAW, 0, NULL);
    g_autoptr(JsonNode) root = json_builder_get_root(builder);
    g_autofree char *exact = json_to_string(root, FALSE);
    g_autofree char *text =
        g_regex_replace_eval(numbers, exact, -1, 0, 0, shorten_number, NULL, NULL);
    GString *line = g_string_new(text);

    /* JSON-GLib 1.6 forgets to escape this one control character. */
    g_string_replace(line, "\x1F", "\\u001f", 0);
    return g_string_append_c(line, '\n');
}

void nb_json_print(JsonBuilder *builder)
{
    g_autoptr(GString) line = nb_json_to_line(builder);

    nb_print("%s", line->str);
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
    g_autoptr(GString) line = nb_json_to_line(builder);

    return nb_save_bytes(path, line->str, line->len, error);
}
