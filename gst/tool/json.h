/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building and writing the JSON of --json and --stats. */
#pragma once

#include <gst/gst.h>
#include <json-glib/json-glib.h>

/* Each adds a member to the object that is open, or with a NULL `name` a value to the array. */
void nb_json_add_string(JsonBuilder *builder, const char *name, const char *value);
void nb_json_add_int(JsonBuilder *builder, const char *name, gint64 value);
void nb_json_add_double(JsonBuilder *builder, const char *name, double value);
void nb_json_add_boolean(JsonBuilder *builder, const char *name, gboolean value);
void nb_json_add_strv(JsonBuilder *builder, const char *name, const char *const *values);
/* Close these with json_builder_end_object() and json_builder_end_array(). */
void nb_json_begin_object(JsonBuilder *builder, const char *name);
void nb_json_begin_array(JsonBuilder *builder, const char *name);

/* One line, with its end. Numbers have at most nine digits, those that are not finite become null,
 * and bytes that are not UTF-8 become U+FFFD. */
GString *nb_json_to_line(JsonBuilder *builder);
/* The same through nb_print(). */
void nb_json_print(JsonBuilder *builder);

/* Writes the structure as such a line. Replaces `path` whole, or leaves it as it was. */
gboolean nb_stats_save(const GstStructure *stats, const char *path, GError **error);
