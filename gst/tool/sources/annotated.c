/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lifetimes of annotated images and their annotations. */
#include "tool/sources/annotated.h"

NbAnnotations *nb_annotations_new(void)
{
    NbAnnotations *annotations = g_atomic_rc_box_new0(NbAnnotations);

    annotations->regions = nb_regions_new();
    annotations->labels = g_byte_array_new();
    return annotations;
}

NbAnnotations *nb_annotations_ref(NbAnnotations *annotations)
{
    return g_atomic_rc_box_acquire(annotations);
}

static void clear_annotations(gpointer data)
{
    NbAnnotations *annotations = data;

    g_array_unref(annotations->regions);
    g_byte_array_unref(annotations->labels);
    g_free(annotations->mask.labels);
    g_free(annotations->presence.labels);
}

void nb_annotations_unref(NbAnnotations *annotations)
{
    if (annotations)
        g_atomic_rc_box_release_full(annotations, clear_annotations);
}

NbRegion *nb_annotations_add(NbAnnotations *annotations, const NbRegion *region, guint8 label)
{
    const NbRegion copy = {
        .rect = region->rect,
        .n_corners = region->n_corners,
        .corners = g_memdup2(region->corners, region->n_corners * sizeof *region->corners),
        .item = region->item,
        .frame_width = region->frame_width,
        .frame_height = region->frame_height,
    };

    g_byte_array_append(annotations->labels, &label, 1);
    g_array_append_val(annotations->regions, copy);
    return &g_array_index(annotations->regions, NbRegion, annotations->regions->len - 1);
}

NbAnnotated nb_annotated_copy(const NbAnnotated *annotated)
{
    nb_image_ref(annotated->image);
    nb_annotations_ref(annotated->annotations);
    return *annotated;
}

void nb_annotated_clear(NbAnnotated *annotated)
{
    g_clear_pointer(&annotated->image, nb_image_unref);
    g_clear_pointer(&annotated->annotations, nb_annotations_unref);
}
