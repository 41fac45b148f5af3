/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The project's own events. */
#include "video/events.h"

#define MODEL_EVENT "nb-model"
#define SKIP_EVENT "nb-skip"
#define SOURCE_EVENT "nb-source"

/* Plugin and tool each link a copy of this file, so the other may have registered the type. */
static GType get_model_type(void)
{
    static gsize type;
    if (g_once_init_enter(&type)) {
        const GType known = g_type_from_name("GstNbModel");
        g_once_init_leave(
            &type, known ? known
                         : g_boxed_type_register_static("GstNbModel", (GBoxedCopyFunc)nb_model_ref,
                                                        (GBoxedFreeFunc)nb_model_unref));
    }
    return type;
}

static gboolean is_named(GstEvent *event, const char *name)
{
    return GST_EVENT_TYPE(event) == GST_EVENT_CUSTOM_DOWNSTREAM_STICKY &&
           gst_event_has_name(event, name);
}

GstEvent *nb_model_event_new(NbModel *model)
{
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
        gst_structure_new(MODEL_EVENT, "model", get_model_type(), model, NULL));
}

gboolean nb_model_event_parse(GstEvent *event, NbModel **model)
{
    return is_named(event, MODEL_EVENT) &&
           gst_structure_get(gst_event_get_structure(event), "model", get_model_type(), model,
                             NULL);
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

GstEvent *nb_skip_event_new(guint64 next_frame)
{
    return gst_event_new_custom(
        GST_EVENT_CUSTOM_DOWNSTREAM,
        gst_structure_new(SKIP_EVENT, "next-frame", G_TYPE_UINT64, next_frame, NULL));
}

gboolean nb_skip_event_parse(GstEvent *event, guint64 *next_frame)
{
    return gst_event_has_name(event, SKIP_EVENT) &&
           gst_structure_get_uint64(gst_event_get_structure(event), "next-frame", next_frame);
}
