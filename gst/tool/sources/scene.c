/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lifetimes of scenes and their marks. */
#include "tool/sources/scene.h"

NbMarks *nb_marks_new(void)
{
    NbMarks *marks = g_atomic_rc_box_new0(NbMarks);

    marks->regions = nb_regions_new();
    marks->labels = g_byte_array_new();
    return marks;
}

NbMarks *nb_marks_ref(NbMarks *marks)
{
    return g_atomic_rc_box_acquire(marks);
}

static void clear_marks(gpointer data)
{
    NbMarks *marks = data;

    g_array_unref(marks->regions);
    g_byte_array_unref(marks->labels);
    g_free(marks->mask.labels);
}

void nb_marks_unref(NbMarks *marks)
{
    if (marks)
        g_atomic_rc_box_release_full(marks, clear_marks);
}

NbRegion *nb_marks_add(NbMarks *marks, const NbRegion *region, guint8 label)
{
    const NbRegion copy = {
        .rect = region->rect,
        .n_corners = region->n_corners,
        .corners = g_memdup2(region->corners, region->n_corners * sizeof *region->corners),
    };

    g_byte_array_append(marks->labels, &label, 1);
    g_array_append_val(marks->regions, copy);
    return &g_array_index(marks->regions, NbRegion, marks->regions->len - 1);
}

NbScene nb_scene_keep(const NbScene *scene)
{
    nb_image_ref(scene->image);
    nb_marks_ref(scene->marks);
    return *scene;
}

void nb_scene_clear(NbScene *scene)
{
    g_clear_pointer(&scene->image, nb_image_unref);
    g_clear_pointer(&scene->marks, nb_marks_unref);
}
