/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How fast threads can read a ring of frames when they do nothing else. */
#include "tool/bench/workload.h"

#include "kernels/cpu.h"

#include <stdatomic.h>

typedef struct Reading {
    const GPtrArray *frames;
    atomic_uint next;
    double end;
} Reading;

static gpointer read_frames(gpointer data)
{
    Reading *reading = data;
    guint total = 0;

    do {
        GstBuffer *frame = reading->frames->pdata[reading->next++ % reading->frames->len];
        GstMapInfo map;

        gst_buffer_map(frame, &map, GST_MAP_READ);
        for (gsize i = 0; i < map.size; i += NB_CACHE_LINE)
            total += map.data[i];
        gst_buffer_unmap(frame, &map);
    } while (nb_now() < reading->end);
    return GUINT_TO_POINTER(total); /* Returned, or the reads would be optimised away. */
}

double nb_memory_bandwidth(const GPtrArray *frames, guint n_threads, double seconds)
{
    const double started = nb_now();
    Reading reading = {frames, 0, started + seconds};
    g_autofree GThread **threads = g_new(GThread *, n_threads);

    for (guint i = 0; i < n_threads; i++)
        threads[i] = g_thread_new("read", read_frames, &reading);
    for (guint i = 0; i < n_threads; i++)
        g_thread_join(threads[i]);
    return reading.next * (double)gst_buffer_get_size(frames->pdata[0]) / (nb_now() - started);
}
