/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suite `frame`: the whole element on one thread, in copies of the frame. */
#include "tool/bench/stream.h"

/* Classifying and copying take turns this often, so that both meet the same noise. */
#define FRAMES_PER_TURN 8

static const NbWorkload workloads[] = {
    {"texture", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"texture plain", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32,
     .model = NB_BENCH_PLAIN},
    {"texture tile 16", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 16,
     .model = NB_BENCH_BAYES},
    {"texture BGRx", 1920, 1080, GST_VIDEO_FORMAT_BGRx, NB_SET_TEXTURE, 32,
     .model = NB_BENCH_BAYES},
    {"detail", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_BAYES},
    {"detail rbf 256", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32,
     .model = NB_BENCH_BUDGET},
    {"detail rbf", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_RBF},
    {"mode tile 64", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_MODE, 64, .model = NB_BENCH_BAYES},
    {"gradient", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_GRADIENT, 32, .model = NB_BENCH_BAYES},
    {"net", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"net-large", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16, .model = NB_BENCH_BAYES},
    {"4K zone first", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16, NB_BENCH_BAYES,
     .zone = {0, 0, 320, 320}},
    {"4K zone last", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16, NB_BENCH_BAYES,
     .zone = {3520, 1840, 320, 320}},
    {"4K zone large", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16, NB_BENCH_BAYES,
     .zone = {1400, 540, 1080, 1080}},
};

enum {
    MICROSECONDS,
    COPY_MICROSECONDS,
    COPIES,
    TAIL,
    N_FIGURES,
};

static const NbFigure figures[2 * N_FIGURES + 1] = {
    {"cache_us", "In cache, µs", "%.0f"},     {"cache_copy_us", "copy", "%.0f"},
    {"cache_copies", "copies", "%.2f"},       {"cache_p99_ratio", "p99/median", "%.2f"},
    {"ring_us", "From the ring, µs", "%.0f"}, {"ring_copy_us", "copy", "%.0f"},
    {"ring_copies", "copies", "%.2f"},        {"ring_p99_ratio", "p99/median", "%.2f"},
};

static double time_copy(GstBuffer *frame, guint8 *to)
{
    const double started = nb_now();

    gst_buffer_extract(frame, 0, to, gst_buffer_get_size(frame));
    return nb_now() - started;
}

static void measure(const NbBench *bench, NbStream *stream, const GPtrArray *frames, double *values)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(double));
    guint8 *copy = g_aligned_alloc0(1, gst_buffer_get_size(frames->pdata[0]), 64);
    const double end = nb_now() + bench->seconds;
    guint next = 0;

    do {
        for (int i = 0; i < 2 * FRAMES_PER_TURN; i++) {
            GstBuffer *frame = nb_next_frame(frames, &next);
            const double time =
                i < FRAMES_PER_TURN ? nb_stream_push(stream, frame) : time_copy(frame, copy);

            g_array_append_val(i < FRAMES_PER_TURN ? times : copies, time);
        }
    } while (nb_now() < end);
    g_aligned_free(copy);
    values[MICROSECONDS] = nb_array_quantile(times, 0.5) * 1e6;
    values[COPY_MICROSECONDS] = nb_array_quantile(copies, 0.5) * 1e6;
    values[COPIES] = values[MICROSECONDS] / values[COPY_MICROSECONDS];
    values[TAIL] = nb_array_quantile(times, 0.99) / nb_array_quantile(times, 0.5);
}

static gboolean run_workload(NbResults *results, const NbWorkload *workload, GError **error)
{
    const NbBench *bench = results->bench;
    g_autoptr(NbStream) stream = nb_stream_new(bench, workload, error, "device=cpu n-threads=1");
    double values[2][N_FIGURES];

    if (!stream)
        return FALSE;
    for (int ring = FALSE; ring <= TRUE; ring++) {
        g_autoptr(GPtrArray) frames = nb_workload_frames(workload, bench, ring, NULL);

        measure(bench, stream, frames, values[ring]);
    }
    nb_results_add(results, workload->name, (const double *)values);
    return nb_stream_check(stream, error);
}

gboolean nb_bench_frame(const NbBench *bench, GError **error)
{
    g_auto(NbResults) results = nb_results_begin(
        bench, "frame",
        "One 1080p frame through the element on one thread, and one memcpy of it; medians.\n"
        "NV12, 32-pixel tiles, 10 classes and the default classifier, unless the case says "
        "otherwise.\nNetworks have tiles of 16. A zone is one sample of net-large, 320 or 1080 "
        "pixels square.",
        figures);

    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        if (nb_bench_wants(bench, workloads[i].name) &&
            !run_workload(&results, &workloads[i], error))
            return FALSE;
    }
    return TRUE;
}
