/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a pipeline going while an element holds frames back. */
#include "elements/gaps.h"

#include <gst/base/gstbasesink.h>

/* Encoders and appsink keep every event until their next buffer, which may be days away. */
#define MAX_UNREAD_GAPS 1000

/* On a sink: how many elements keep it from prerolling, since several may feed it. */
#define HOLDERS "nb-preroll-holders"
G_LOCK_DEFINE_STATIC(holders);

void nb_gaps_clear(NbGaps *gaps)
{
    gst_clear_event(&gaps->oldest);
    gaps->n_since = 0;
}

/* A sink ignores a gap that lies outside its segment. */
static GstEvent *new_gap(GstPad *src, GstClockTime time, GstClockTime duration)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(src, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment;

    if (!event)
        return NULL;
    gst_event_parse_segment(event, &segment);
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return gst_event_new_gap(segment->start, GST_CLOCK_TIME_NONE);
    return gst_event_new_gap(time, duration);
}

void nb_gaps_send(NbGaps *gaps, GstPad *src, GstBuffer *frame)
{
    if (gaps->oldest && gst_event_is_writable(gaps->oldest))
        nb_gaps_clear(gaps);
    GstEvent *gap = gaps->n_since < MAX_UNREAD_GAPS
                        ? new_gap(src, GST_BUFFER_PTS(frame), GST_BUFFER_DURATION(frame))
                        : NULL;

    if (!gap)
        return;
    if (!gaps->oldest)
        gaps->oldest = gst_event_ref(gap);
    gaps->n_since++;
    gst_pad_push_event(src, gap);
}

void nb_gaps_preroll(GstPad *src, GstClockTime time)
{
    GstEvent *gap = new_gap(src, time, GST_CLOCK_TIME_NONE);

    if (gap)
        gst_pad_push_event(src, gap);
}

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

static gboolean get_preroll(GstElement *sink)
{
    gboolean value;

    g_object_get(sink, GST_IS_BIN(sink) ? "async-handling" : "async", &value, NULL);
    return GST_IS_BIN(sink) ? !value : value;
}

static void count_holder(GstElement *sink, int change)
{
    G_LOCK(holders);
    const int n = GPOINTER_TO_INT(g_object_get_data(G_OBJECT(sink), HOLDERS)) + change;
    g_object_set_data(G_OBJECT(sink), HOLDERS, GINT_TO_POINTER(n));
    G_UNLOCK(holders);

    if (GST_IS_BIN(sink))
        g_object_set(sink, "async-handling", n > 0, NULL);
    else
        gst_base_sink_set_async_enabled(GST_BASE_SINK(sink), n == 0);
}

static gpointer restore_preroll(gpointer sink)
{
    count_holder(sink, -1);
    gst_object_unref(sink);
    return NULL;
}

/* A sink that runs on may be blocked with its preroll lock, which restoring takes. */
static void release_sink(gpointer sink)
{
    if (GST_STATE(sink) > GST_STATE_READY)
        g_thread_unref(g_thread_new("nb-preroll", restore_preroll, sink));
    else
        restore_preroll(sink);
}

GPtrArray *nb_disable_preroll_after(GstElement *element)
{
    g_autoptr(GPtrArray) sinks = find_sinks_after(element);
    GPtrArray *held = g_ptr_array_new_with_free_func(release_sink);

    /* Alone they hold nobody up, and GStreamer 1.22 can stall after decodebin if no sink waits. */
    if (!has_other_sinks(element, sinks))
        return held;
    for (guint i = 0; i < sinks->len; i++) {
        GstElement *sink = sinks->pdata[i];

        /* One that the application has set up this way is left to it. */
        if ((GST_IS_BASE_SINK(sink) || GST_IS_BIN(sink)) &&
            (get_preroll(sink) || g_object_get_data(G_OBJECT(sink), HOLDERS))) {
            count_holder(sink, 1);
            g_ptr_array_add(held, gst_object_ref(sink));
        }
    }
    return held;
}
