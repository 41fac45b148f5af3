/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a table of classes from JSON: a list of names or of objects, or an object that pairs names
 * with values or colours. */
#include "base/json.h"
#include "tool/sources/class-table.h"

/* Where tools keep that list in a larger file. */
static const char *const holders[] = {"id2label", "categories", "classes", "labels", "names"};

/* A list, which may be a colour, as its elements with commas between. */
static char *cell_of(JsonNode *node)
{
    if (nb_json_length(node) == 0)
        return nb_json_text(node);
    GString *cell = g_string_new(NULL);

    for (guint i = 0; i < nb_json_length(node); i++) {
        g_autofree char *part = nb_json_text(nb_json_element(node, i));

        g_string_append_printf(cell, "%s%s", i ? "," : "", part);
    }
    return g_string_free(cell, FALSE);
}

/* The first column is for `key`; an object's members, as the first entry has them, follow. */
static gboolean add_entry(NbClassTable *table, const char *key, JsonNode *entry, GError **error)
{
    const gboolean object = JSON_NODE_HOLDS_OBJECT(entry);

    if (table->rows->len == 0) {
        g_autoptr(GList) members =
            object ? json_object_get_members(json_node_get_object(entry)) : NULL;

        g_ptr_array_add(table->titles, g_strdup(""));
        if (!object)
            g_ptr_array_add(table->titles, g_strdup(*key ? "" : "name"));
        for (GList *at = members; at && table->titles->len < NB_MAX_CLASS_COLUMNS; at = at->next)
            g_ptr_array_add(table->titles, g_utf8_make_valid(at->data, -1));
    }
    GStrv cells = g_new0(char *, table->titles->len + 1);

    cells[0] = g_strdup(key);
    for (guint i = 1; i < table->titles->len; i++)
        cells[i] = cell_of(object ? nb_json_member(entry, table->titles->pdata[i]) : entry);
    return nb_class_table_add(table, table->rows->len + 1, cells, error);
}

static gboolean add_members(NbClassTable *table, JsonObject *object, GError **error)
{
    g_autoptr(GList) keys = json_object_get_members(object);
    gint64 number;

    for (GList *at = keys; at; at = at->next) {
        g_autoptr(JsonNode) name = json_node_init_string(json_node_alloc(), at->data);
        g_autofree char *key = nb_json_text(name);
        JsonNode *entry = json_object_get_member(object, at->data);
        g_autofree char *cell = cell_of(entry);

        if (!JSON_NODE_HOLDS_OBJECT(entry) && !nb_class_parse_number(key, &number) &&
            !nb_class_parse_number(cell, &number) && nb_class_parse_colour(key) == NB_NO_COLOUR &&
            nb_class_parse_colour(cell) == NB_NO_COLOUR)
            return nb_fail(error, NB_ERROR_INVALID,
                           "%s: this JSON is no list of classes: \"%s\" has no value or colour",
                           table->path, key);
        if (!add_entry(table, key, entry, error))
            return FALSE;
    }
    return TRUE;
}

gboolean nb_class_json_read(NbClassTable *table, const char *text, GError **error)
{
    g_autoptr(JsonNode) root = nb_json_parse(text, table->path, error);
    JsonNode *list = root;

    if (!root)
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(holders) && list == root; i++) {
        JsonNode *member = nb_json_member(root, holders[i]);

        list = member && !JSON_NODE_HOLDS_VALUE(member) ? member : root;
    }
    if (JSON_NODE_HOLDS_OBJECT(list))
        return add_members(table, json_node_get_object(list), error);
    for (guint i = 0; i < nb_json_length(list); i++) {
        if (!add_entry(table, "", nb_json_element(list, i), error))
            return FALSE;
    }
    return TRUE;
}
