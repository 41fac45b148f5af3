/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suite `streams`: many streams in one process, against one on the same threads. */
#include "tool/bench/stream.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#define N_STREAMS 64
#define N_ROUNDS 3

static const NbWorkload workload = {"1080p texture",        1920,           1080,
                                    GST_VIDEO_FORMAT_NV12,  NB_SET_TEXTURE, 32,
                                    .model = NB_BENCH_BAYES};

static const NbFigure figures[] = {
    {"one_stream_fps", "One stream, frames/s", "%.0f"},
    {"many_streams_fps", "64 streams", "%.0f"},
    {"kept", "Kept", "%.2f"},
    {"slowest_stream_share", "Slowest/mean", "%.2f"},
    {"mb_per_stream", "MB a stream", "%.2f"},
    {NULL, NULL, NULL},
};

typedef struct Load {
    const GPtrArray *frames;
    atomic_uint next; /* Shared, so that no stream finds its frame in the cache. */
    atomic_bool over;
} Load;

typedef struct StreamThread {
    Load *load;
    NbStream *stream;
    GThread *handle;
    atomic_uint n_frames;
} StreamThread;

typedef struct Outcome {
    double rate, fairness, resident_bytes;
} Outcome;

static gpointer run(gpointer data)
{
    StreamThread *thread = data;
    Load *load = thread->load;

    while (!load->over) {
        nb_stream_push(thread->stream, load->frames->pdata[load->next++ % load->frames->len]);
        thread->n_frames++;
    }
    return NULL;
}

static double resident_bytes(void)
{
    g_autofree char *text = NULL;
    char *rest;

    if (!g_file_get_contents("/proc/self/statm", &text, NULL, NULL))
        return NAN;
    g_ascii_strtoll(text, &rest, 10);
    return g_ascii_strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static Outcome run_streams(const GPtrArray *streams, guint n, const GPtrArray *frames,
                           double seconds)
{
    Load load = {.frames = frames};
    StreamThread threads[N_STREAMS];
    Outcome outcome = {.fairness = INFINITY};
    double started, total = 0;

    for (guint i = 0; i < n; i++) {
        threads[i] = (StreamThread){.load = &load, .stream = streams->pdata[i]};
        threads[i].handle = g_thread_new("stream", run, &threads[i]);
    }
    started = nb_now();
    for (guint i = 0; i < n; i++)
        threads[i].n_frames = 0;
    g_usleep((gulong)(seconds * G_USEC_PER_SEC));
    for (guint i = 0; i < n; i++) {
        total += threads[i].n_frames;
        outcome.fairness = MIN(outcome.fairness, threads[i].n_frames);
    }
    outcome.rate = total / (nb_now() - started);
    outcome.fairness /= total / n;
    outcome.resident_bytes = resident_bytes();
    load.over = TRUE;
    for (guint i = 0; i < n; i++)
        g_thread_join(threads[i].handle);
    return outcome;
}

static gboolean add_streams(GPtrArray *streams, guint n, const NbBench *bench, GError **error)
{
    while (streams->len < n) {
        NbStream *stream =
            nb_stream_new(bench, &workload, error, "device=cpu n-threads=%u", bench->n_threads);

        if (!stream)
            return FALSE;
        g_ptr_array_add(streams, stream);
    }
    return TRUE;
}

gboolean nb_bench_streams(const NbBench *bench, GError **error)
{
    g_auto(NbResults) results = nb_results_begin(
        bench, "streams",
        "Streams on threads of their own, with frames from a ring larger than the cache; the best "
        "of\nthree rounds. Memory is what each further stream adds, beside its frames.",
        figures);
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)nb_stream_free);
    g_autoptr(GPtrArray) frames = nb_workload_frames(&workload, bench, TRUE, NULL);
    Outcome one, many = {0};

    if (!add_streams(streams, 1, bench, error))
        return FALSE;
    one = run_streams(streams, 1, frames, bench->seconds);
    if (!add_streams(streams, N_STREAMS, bench, error))
        return FALSE;
    for (int round = 0; round < N_ROUNDS; round++) {
        const Outcome all = run_streams(streams, N_STREAMS, frames, 2 * bench->seconds);
        const double alone = round > 0 ? run_streams(streams, 1, frames, bench->seconds).rate : 0;

        many = all.rate > many.rate ? all : many;
        one.rate = MAX(one.rate, alone);
    }
    nb_results_add(
        &results, workload.name,
        (const double[]){one.rate, many.rate, many.rate / one.rate, many.fairness,
                         (many.resident_bytes - one.resident_bytes) / (N_STREAMS - 1) / 1e6});
    return nb_streams_check(streams, error);
}
