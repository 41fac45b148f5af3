/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The project's own events. They carry only GLib's types, since plugin and tool each link a copy of
 * this file. */
#include "video/events.h"

#define MODEL_EVENT "nb-model"
#define SOURCE_EVENT "nb-source"

static GBytes *get_bytes(GstEvent *event, const char *field)
{
    const GValue *value = gst_structure_get_value(gst_event_get_structure(event), field);
    return value && G_VALUE_HOLDS(value, G_TYPE_BYTES) ? g_value_get_boxed(value) : NULL;
}

static gboolean is_named(GstEvent *event, const char *name)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM_STICKY &&
           gst_event_has_name(event, name);
}

static void unref_model(gpointer model)
{
    nb_model_unref(model);
}

GstEvent *nb_model_event_new(NbModel *model)
{
    GstStructure *fields = gst_structure_new_empty(MODEL_EVENT);
    if (model) {
        g_autoptr(GBytes) holder =
            g_bytes_new_with_free_func(model, sizeof *model, unref_model, nb_model_ref(model));
        gst_structure_set(fields, "model", G_TYPE_BYTES, holder, NULL);
    }
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, fields);
}

gboolean nb_model_event_parse(GstEvent *event, NbModel **model)
{
    if (!is_named(event, MODEL_EVENT))
        return FALSE;
    GBytes *holder = get_bytes(event, "model");
    *model = holder ? (NbModel *)g_bytes_get_data(holder, NULL) : NULL;
    return TRUE;
}

GstEvent *nb_source_event_new(const char *source, guint64 first_frame)
{
    /* A structure's strings must be UTF-8, and a file's name need not be. */
    g_autofree char *valid = g_utf8_make_valid(source, -1);
    return gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
                                gst_structure_new(SOURCE_EVENT, "source", G_TYPE_STRING, valid,
                                                  "first-frame", G_TYPE_UINT64, first_frame, NULL));
}

gboolean nb_source_event_parse(GstEvent *event, const char **source, guint64 *first_frame)
{
    if (!is_named(event, SOURCE_EVENT))
        return FALSE;
    const GstStructure *fields = gst_event_get_structure(event);
    if (source)
        *source = gst_structure_get_string(fields, "source");
    if (first_frame && !gst_structure_get_uint64(fields, "first-frame", first_frame))
        *first_frame = 0;
    return TRUE;
}
