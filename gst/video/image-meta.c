/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps an image in a custom meta. */
#include "video/image-meta.h"

#define META_NAME "GstNbImageMeta"

static gpointer register_meta(gpointer unused)
{
    static const char *no_tags[] = {NULL};

    return (gpointer)gst_meta_register_custom(META_NAME, no_tags, NULL, NULL, NULL);
}

void nb_buffer_set_image(GstBuffer *buffer, NbImage *image)
{
    static GOnce once = G_ONCE_INIT;

    if (!image->presence && !image->scene)
        return;
    g_once(&once, register_meta, NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(
        image, sizeof *image, (GDestroyNotify)nb_image_unref, nb_image_ref(image));

    gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, META_NAME)),
                      "image", G_TYPE_BYTES, bytes, NULL);
}

const NbImage *nb_buffer_get_image(GstBuffer *buffer)
{
    GstCustomMeta *meta = gst_buffer_get_custom_meta(buffer, META_NAME);
    const GValue *value =
        meta ? gst_structure_get_value(gst_custom_meta_get_structure(meta), "image") : NULL;

    return value ? g_bytes_get_data(g_value_get_boxed(value), NULL) : NULL;
}
