/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata that carries nbteach's marks to nboverlay. */
#include "elements/marks.h"

typedef struct MarksMeta {
    GstMeta meta;
    NbTeachMarks *marks;
} MarksMeta;

static void clear_marks(gpointer data)
{
    NbTeachMarks *marks = data;

    g_strfreev(marks->classes);
    g_free(marks->status);
}

void nb_marks_unref(NbTeachMarks *marks)
{
    g_atomic_rc_box_release_full(marks, clear_marks);
}

static gboolean init_meta(GstMeta *meta, gpointer marks, GstBuffer *buffer)
{
    ((MarksMeta *)meta)->marks = g_atomic_rc_box_acquire(marks);
    return TRUE;
}

static void free_meta(GstMeta *meta, GstBuffer *buffer)
{
    nb_marks_unref(((MarksMeta *)meta)->marks);
}

static gboolean transform_meta(GstBuffer *to, GstMeta *from, GstBuffer *buffer, GQuark type,
                               gpointer data)
{
    nb_buffer_add_marks(to, ((MarksMeta *)from)->marks);
    return TRUE;
}

/* With no tags, every element keeps it; the marks know their frame's size, so they scale. */
static const GstMetaInfo *get_info(void)
{
    static const char *tags[] = {NULL};
    static const GstMetaInfo *info;

    if (g_once_init_enter(&info)) {
        GType api = gst_meta_api_type_register("GstNbMarksMetaAPI", tags);

        g_once_init_leave(&info, gst_meta_register(api, "GstNbMarksMeta", sizeof(MarksMeta),
                                                   init_meta, free_meta, transform_meta));
    }
    return info;
}

void nb_buffer_add_marks(GstBuffer *buffer, NbTeachMarks *marks)
{
    gst_buffer_add_meta(buffer, get_info(), marks);
}

const NbTeachMarks *nb_buffer_get_marks(GstBuffer *buffer)
{
    const MarksMeta *meta = (MarksMeta *)gst_buffer_get_meta(buffer, get_info()->api);

    return meta ? meta->marks : NULL;
}
