/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mends what multipartdemux cannot take. Many cameras, such as the ESP32's, send the boundary only
 * after each part; others give their parts no type, or a misspelt one. */
#include "tool/sources/multipart.h"

#define FIRST_HEADER "Content-"
/* multipartdemux keeps a type until a part names another. */
#define DEFAULT_TYPE "Content-Type: image/jpeg\r\n"
#define MAX_BOUNDARY_LINE 128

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
    char start[MAX_BOUNDARY_LINE + 1] = "", *opening;

    if (!boundary)
        return FALSE;
    gst_buffer_extract(*first, 0, start, MAX_BOUNDARY_LINE);
    const char *line = start + strspn(start, "\r\n"), *end = strchr(line, '\n');

    if (g_ascii_strncasecmp(line, FIRST_HEADER, strlen(FIRST_HEADER)) == 0) {
        opening = g_strdup_printf("--%s\r\n" DEFAULT_TYPE, boundary);
    } else if (g_str_has_prefix(line, "--") && end) {
        opening = g_strdup_printf("%.*s\n" DEFAULT_TYPE, (int)(end - line), line);
        line = end + 1;
    } else {
        return TRUE;
    }
    *first = gst_buffer_append_region(gst_buffer_new_wrapped(opening, strlen(opening)), *first,
                                      line - start, -1);
    return TRUE;
}

static void mend_type(GstElement *demuxer, GstPad *pad)
{
    g_autoptr(GstCaps) own = gst_pad_get_current_caps(pad);
    g_autoptr(GstCaps) misspelt = gst_caps_from_string("image/jpg; image/pjpeg");
    g_autoptr(GstCaps) jpeg = gst_caps_new_empty_simple("image/jpeg");

    if (own && gst_caps_can_intersect(own, misspelt))
        gst_pad_set_caps(pad, jpeg);
}

void nb_multipart_set_up(GstElement *demuxer)
{
    /* Otherwise decodebin waits for other streams until its queue is full. */
    g_object_set(demuxer, "single-stream", TRUE, NULL);
    g_signal_connect(demuxer, "pad-added", G_CALLBACK(mend_type), NULL);
}
