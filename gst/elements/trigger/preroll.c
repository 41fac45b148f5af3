/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a branch that may get no frames from holding up the rest of its pipeline. */
#include "elements/trigger/preroll.h"

#include <gst/base/gstbasesink.h>

/* The iterator's objects, each once. Frees the iterator, which may be NULL. */
static GPtrArray *collect(GstIterator *iterator)
{
    GPtrArray *objects = g_ptr_array_new_with_free_func(gst_object_unref);
    g_auto(GValue) item = G_VALUE_INIT;

    while (iterator) {
        const GstIteratorResult result = gst_iterator_next(iterator, &item);

        if (result == GST_ITERATOR_OK) {
            g_ptr_array_add(objects, g_value_dup_object(&item));
        } else if (result == GST_ITERATOR_RESYNC) {
            g_ptr_array_set_size(objects, 0);
            gst_iterator_resync(iterator);
        } else {
            g_clear_pointer(&iterator, gst_iterator_free);
        }
    }
    return objects;
}

/* Follows the links from each source pad, also into and out of bins. */
static GPtrArray *find_sinks_after(GstElement *element)
{
    GPtrArray *sinks = g_ptr_array_new_with_free_func(gst_object_unref);
    g_autoptr(GPtrArray) pads = collect(gst_element_iterate_src_pads(element));

    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstPad) peer = gst_pad_get_peer(pads->pdata[i]);

        if (!peer)
            continue;
        g_autoptr(GstElement) owner = gst_pad_get_parent_element(peer);
        g_autoptr(GPtrArray) next = collect(gst_pad_iterate_internal_links(peer));

        if (owner && GST_OBJECT_FLAG_IS_SET(owner, GST_ELEMENT_FLAG_SINK))
            g_ptr_array_add(sinks, g_steal_pointer(&owner));
        for (guint k = 0; k < next->len; k++) {
            if (!g_ptr_array_find(pads, next->pdata[k], NULL))
                g_ptr_array_add(pads, gst_object_ref(next->pdata[k]));
        }
    }
    return sinks;
}

static gboolean has_other_sinks(GstElement *element, GPtrArray *sinks)
{
    g_autoptr(GstObject) top = gst_object_ref(GST_OBJECT(element));

    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    g_autoptr(GPtrArray) all =
        collect(GST_IS_BIN(top) ? gst_bin_iterate_recurse(GST_BIN(top)) : NULL);

    for (guint i = 0; i < all->len; i++) {
        if (GST_IS_BASE_SINK(all->pdata[i]) && !g_ptr_array_find(sinks, all->pdata[i], NULL))
            return TRUE;
    }
    return FALSE;
}

void nb_release_sinks_after(GstElement *element)
{
    g_autoptr(GPtrArray) sinks = find_sinks_after(element);

    /* Alone they hold nobody up, and GStreamer 1.22 can stall after decodebin if no sink waits. */
    if (!has_other_sinks(element, sinks))
        return;
    for (guint i = 0; i < sinks->len; i++) {
        if (GST_IS_BASE_SINK(sinks->pdata[i]))
            gst_base_sink_set_async_enabled(sinks->pdata[i], FALSE);
        else if (GST_IS_BIN(sinks->pdata[i]))
            g_object_set(sinks->pdata[i], "async-handling", TRUE, NULL);
    }
}
