/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks JSON against the limits before JSON-GLib sees it, and reads values of any type safely. */
#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

#define SPACE " \t\r\n"

/* The parser recurses without bound, and takes comments, single quotes and assignments, in which
 * brackets could hide from this count. Returns where the text goes wrong, or NULL. */
static const char *check_limits(const char *text, GError **error)
{
    guint depth = 0, n_values = 0;

    for (const char *at = text; *at; at++) {
        if (*at == '"') {
            for (at++; *at && *at != '"'; at++)
                at += at[0] == '\\' && at[1];
            if (!*at)
                break;
        } else if (*at == '[' || *at == '{' || *at == ',') {
            if ((depth += *at != ',') > NB_MAX_JSON_DEPTH)
                g_set_error(error, NB_ERROR, NB_ERROR_LIMIT,
                            "past the limit of %d levels of brackets", NB_MAX_JSON_DEPTH);
            else if (++n_values > NB_MAX_JSON_VALUES)
                g_set_error(error, NB_ERROR, NB_ERROR_LIMIT,
                            "past the limit of %d values in a JSON file; export it in parts",
                            NB_MAX_JSON_VALUES);
            else
                continue;
            return at;
        } else if (*at == ']' || *at == '}') {
            if (--depth > 0)
                continue;
            at += 1 + strspn(at + 1, SPACE);
            if (*at)
                g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "there is more after the JSON ends");
            return *at ? at : NULL;
        } else if (!g_ascii_isalnum(*at) && !strchr(":+-." SPACE, *at)) {
            g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "not valid JSON: a stray \"%.*s\"",
                        (int)(g_utf8_next_char(at) - at), at);
            return at;
        }
    }
    g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "the JSON is cut short");
    return text + strlen(text);
}

JsonNode *nb_json_parse(const char *text, const char *path, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) failure = NULL;
    const char *fault = check_limits(text, error);
    guint line = 1;

    if (fault) {
        for (const char *at = text; at < fault; at++)
            line += *at == '\n';
        g_prefix_error(error, "%s:%u: ", path, line);
        return NULL;
    }
    if (json_parser_load_from_data(parser, text, -1, &failure))
        return json_node_ref(json_parser_get_root(parser));
    /* It starts with "<data>:LINE". */
    const char *place = strchr(failure->message, ':');
    g_autofree char *cause = g_utf8_make_valid(place ? place : ": not valid JSON", -1);

    g_set_error(error, NB_ERROR, NB_ERROR_INVALID, "%s%s", path, cause);
    return NULL;
}

JsonNode *nb_json_member(JsonNode *object, const char *name)
{
    JsonNode *member = object && JSON_NODE_HOLDS_OBJECT(object)
                           ? json_object_get_member(json_node_get_object(object), name)
                           : NULL;

    return member && !JSON_NODE_HOLDS_NULL(member) ? member : NULL;
}

guint nb_json_length(JsonNode *array)
{
    return array && JSON_NODE_HOLDS_ARRAY(array) ? json_array_get_length(json_node_get_array(array))
                                                 : 0;
}

JsonNode *nb_json_element(JsonNode *array, guint index)
{
    return index < nb_json_length(array) ? json_array_get_element(json_node_get_array(array), index)
                                         : NULL;
}

static GType type_of(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_value_type(node) : G_TYPE_INVALID;
}

double nb_json_number(JsonNode *node)
{
    double number = NAN;

    if (type_of(node) == G_TYPE_STRING) {
        const char *text = json_node_get_string(node);
        char *end;

        number = g_ascii_strtod(text, &end);
        if (end == text || *end)
            return NAN;
    } else if (type_of(node) == G_TYPE_INT64 || type_of(node) == G_TYPE_DOUBLE) {
        number = json_node_get_double(node);
    }
    return isfinite(number) ? number : NAN;
}

gboolean nb_json_is_set(JsonNode *node)
{
    return type_of(node) == G_TYPE_BOOLEAN ? json_node_get_boolean(node) : nb_json_number(node) > 0;
}

char *nb_json_text(JsonNode *node)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "";

    if (type_of(node) == G_TYPE_STRING)
        return nb_text_strip(nb_text_from_name(json_node_get_string(node)));
    if (type_of(node) == G_TYPE_INT64)
        return g_strdup_printf("%" G_GINT64_FORMAT, json_node_get_int(node));
    if (type_of(node) == G_TYPE_DOUBLE)
        g_ascii_formatd(digits, sizeof digits, "%.15g", json_node_get_double(node));
    return g_strdup(digits);
}
