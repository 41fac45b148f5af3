/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the boundary from the answer's headers, and puts it before the first part. Many cameras,
 * such as the ESP32's, send it only after each. */
#include "tool/sources/multipart.h"

#define FIRST_HEADER "Content-"

static gboolean find_type(GQuark name, const GValue *value, gpointer type)
{
    if (g_ascii_strcasecmp(g_quark_to_string(name), "Content-Type") == 0 &&
        G_VALUE_HOLDS_STRING(value))
        *(const char **)type = g_value_get_string(value);
    return TRUE;
}

/* NULL for any other answer. */
static char *find_boundary(GstPad *pad)
{
    g_autoptr(GstEvent) event =
        gst_pad_get_sticky_event(pad, GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, 0);
    g_autoptr(GstStructure) headers = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    const char *type = "";

    if (!event || !gst_structure_get(gst_event_get_structure(event), "response-headers",
                                     GST_TYPE_STRUCTURE, &headers, NULL))
        return NULL;
    g_autoptr(GRegex) pattern = g_regex_new("^multipart/x-mixed-replace.*boundary=\"?([^\";]+)",
                                            G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

    gst_structure_foreach(headers, find_type, (gpointer)&type);
    return g_regex_match(pattern, type, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

gboolean nb_multipart_begin(GstPad *pad, GstBuffer **first)
{
    g_autofree char *boundary = find_boundary(pad);
    char start[sizeof FIRST_HEADER] = "";

    gst_buffer_extract(*first, 0, start, strlen(FIRST_HEADER));
    if (boundary && g_ascii_strcasecmp(start, FIRST_HEADER) == 0) {
        char *line = g_strdup_printf("--%s\r\n", boundary);

        *first = gst_buffer_append(gst_buffer_new_wrapped(line, strlen(line)), *first);
    }
    return boundary != NULL;
}
