/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suite `scaling`: how a frame's time goes with its size and with threads. */
#include "compute/devices.h"
#include "kernels/cpu.h"
#include "tool/bench/stream.h"

#include <stdatomic.h>

#define FRAMES_PER_TURN 16
#define MOST_TURN_SECONDS 0.1

static const NbWorkload workloads[] = {
    {"320x240", 320, 240, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"720p", 1280, 720, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"1080p", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"4K", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"8K", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"720p net", 1280, 720, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"1080p net", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"4K net", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"8K net", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"1080p net-large", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16,
     .model = NB_BENCH_BAYES},
    {"4K net-large", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16,
     .model = NB_BENCH_BAYES},
};

static const NbFigure figures[] = {
    {"one_thread_us", "One thread, µs", "%.1f"},      {"ns_per_pixel", "ns a pixel", "%.3f"},
    {"two_threads_speedup", "Two threads", "%.2f"},   {"threads", "All are", "%.0f"},
    {"all_threads_speedup", "All threads", "%.2f"},   {"all_threads_gb_per_second", "GB/s", "%.1f"},
    {"memory_gb_per_second", "Only reading", "%.1f"}, {NULL, NULL, NULL},
};

/* Gives each stream's median time. */
static void take_turns(const NbBench *bench, const GPtrArray *streams, const GPtrArray *frames,
                       double *medians)
{
    g_autoptr(GPtrArray) times = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const double end = nb_now() + bench->seconds * streams->len;
    guint next = 0;

    for (guint i = 0; i < streams->len; i++)
        g_ptr_array_add(times, g_array_new(FALSE, FALSE, sizeof(double)));
    do {
        for (guint i = 0; i < streams->len; i++) {
            const double turn_end = nb_now() + MOST_TURN_SECONDS;

            for (int n = 0; n == 0 || (n < FRAMES_PER_TURN && nb_now() < turn_end); n++) {
                const double time = nb_stream_push(streams->pdata[i], nb_next_frame(frames, &next));

                g_array_append_val(times->pdata[i], time);
            }
        }
    } while (nb_now() < end);
    for (guint i = 0; i < streams->len; i++)
        medians[i] = nb_array_quantile(times->pdata[i], 0.5);
}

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

/* The bytes a second at which threads read the ring when they do nothing else. */
static double memory_bandwidth(const GPtrArray *frames, guint n_threads, double seconds)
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

static gboolean run_workload(NbResults *results, const NbWorkload *workload, GError **error)
{
    const NbBench *bench = results->bench;
    const guint threads[] = {1, 2, bench->n_threads ? bench->n_threads : nb_cpu_count()};
    const double n_pixels = (double)workload->width * workload->height;
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)nb_stream_free);
    g_autoptr(GPtrArray) frames = nb_workload_frames(workload, bench, TRUE, NULL);
    double times[G_N_ELEMENTS(threads)] = {0};

    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_ptr_array_add(
            streams, nb_stream_new(bench, workload, error, "device=cpu n-threads=%u", threads[i]));
        if (!streams->pdata[i])
            return FALSE;
    }
    take_turns(bench, streams, frames, times);
    nb_results_add(results, workload->name,
                   (const double[]){times[0] * 1e6, times[0] * 1e9 / n_pixels, times[0] / times[1],
                                    threads[2], times[0] / times[2], n_pixels * 1.5e-9 / times[2],
                                    memory_bandwidth(frames, threads[2], bench->seconds) * 1e-9});
    return nb_streams_check(streams, error);
}

gboolean nb_bench_scaling(const NbBench *bench, GError **error)
{
    g_auto(NbResults) results =
        nb_results_begin(bench, "scaling",
                         "NV12 from a ring larger than the cache, with texture unless a network is "
                         "named;\nmedians, and speed-ups over one thread.",
                         figures);

    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        if (nb_bench_wants(bench, workloads[i].name) &&
            !run_workload(&results, &workloads[i], error))
            return FALSE;
    }
    return TRUE;
}
