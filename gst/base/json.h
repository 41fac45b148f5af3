/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JSON from users' files, within limits that JSON-GLib does not set itself. */
#pragma once

#include "base/error.h"

#include <json-glib/json-glib.h>

#define NB_MAX_JSON_DEPTH 64
/* Each takes about 130 bytes in memory. */
#define NB_MAX_JSON_VALUES 4000000

/* The root of UTF-8 text. Errors name `path` and the line. */
NB_API JsonNode *nb_json_parse(const char *text, const char *path, GError **error);

/* These take any node, or NULL, and give nothing for one of another type. */
NB_API JsonNode *nb_json_member(JsonNode *object, const char *name);
NB_API JsonNode *nb_json_element(JsonNode *array, guint index);
NB_API guint nb_json_length(JsonNode *array);

/* A finite number, also if it is in quotes; otherwise NaN. */
NB_API double nb_json_number(JsonNode *node);

/* A string or a number as composed UTF-8 with no space around it; otherwise "". Free it with
 * g_free(). */
NB_API char *nb_json_text(JsonNode *node);

/* Whether it is true, or a number above 0. */
NB_API gboolean nb_json_is_set(JsonNode *node);
