/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suite `split`: each device alone, fixed splits, and the two splits that learn. */
#include "tool/bench/stream.h"
#include "tool/bench/sweep.h"

#include <math.h>

/* Turns are short, so that all meet the same changes in the machine's speed. */
#define TURN_SECONDS 0.01
#define LEAST_FRAMES_PER_TURN 2
#define LEAST_ROUNDS 5
#define WARM_FRAMES 4
#define LEARNING_FRAMES 60
/* The split has settled at the first frame from which the median of five is this near its mean. */
#define SETTLED 1.1
#define SETTLING_WINDOW 5

static const NbWorkload workloads[] = {
    {"960 blocks mode", 1536, 2560, GST_VIDEO_FORMAT_NV12, NB_SET_MODE, 256, NB_BENCH_PLAIN, 60},
    {"9600 blocks mode", 6144, 6400, GST_VIDEO_FORMAT_NV12, NB_SET_MODE, 256, NB_BENCH_PLAIN, 600},
    {"320x240 texture", 320, 240, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, NB_BENCH_BAYES, 0},
    {"1080p texture", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, NB_BENCH_BAYES, 0},
    {"4K texture", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, NB_BENCH_BAYES, 0},
    {"4K detail", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, NB_BENCH_BAYES, 0},
    {"8K texture", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, NB_BENCH_BAYES, 0},
    {"8K detail tile 64", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 64, NB_BENCH_BAYES, 0},
    {"4K rbf 256", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, NB_BENCH_BUDGET, 0},
    {"1080p rbf 256", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, NB_BENCH_BUDGET, 0},
    {"1080p rbf", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, NB_BENCH_RBF, 0},
    {"720p rbf tile 16", 1280, 720, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 16, NB_BENCH_RBF, 0},
    {"4K rbf", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, NB_BENCH_RBF, 0},
};

static const NbFigure figures[] = {
    {"cpu_us", "CPU, µs", "%.0f"},
    {"device_us", "Device", "%.0f"},
    {"device_ordinary_memory_us", "not our memory", "%.0f"},
    {"best_fixed_us", "Best fixed", "%.0f"},
    {"best_fixed_share", "at", "%.1f"},
    {"two_phase_us", "two-phase", "%.0f"},
    {"learned_us", "learned", "%.0f"},
    {"efficiency", "of ideal", "%.2f"},
    {"saved_percent", "saves, %", "%.1f"},
    {"settled_at_frame", "Settled at", "%.0f"},
    {NULL, NULL, NULL},
};

typedef struct Comparison {
    const NbBench *bench;
    const NbWorkload *workload;
    GPtrArray *streams; /* In the order of an NbSweep's times. */
    GstBuffer *frame;
} Comparison;

static NbStream *new_stream(const Comparison *comparison, int index, GError **error)
{
    const NbBench *bench = comparison->bench;
    g_autofree char *both = g_strconcat("cpu,", bench->device, NULL);
    const char *devices = index == NB_SWEEP_CPU      ? "cpu"
                          : index == NB_SWEEP_DEVICE ? bench->device
                                                     : both;
    const NbSplitMode split = index == NB_SWEEP_LEARNED     ? NB_SPLIT_LEARNED
                              : index == NB_SWEEP_TWO_PHASE ? NB_SPLIT_TWO_PHASE
                                                            : NB_SPLIT_FIXED;

    return nb_stream_new(bench, comparison->workload, error,
                         "device=%s n-threads=%u memory=%s split=%s device-share=%g", devices,
                         bench->n_threads, bench->memory, nb_split_names[split],
                         (double)MIN(index, NB_SWEEP_DEVICE) / NB_SWEEP_DEVICE);
}

/* The mean, so that what `learned` spends on trials counts. */
static double mean_time(const Comparison *comparison, int index, double seconds)
{
    double total = 0;
    guint n = 0;

    nb_stream_push(comparison->streams->pdata[index], comparison->frame);
    for (; n < LEAST_FRAMES_PER_TURN || total < seconds; n++)
        total += nb_stream_push(comparison->streams->pdata[index], comparison->frame);
    return total / n;
}

/* `times` start as 0. */
static void time_all(const Comparison *comparison, double *times)
{
    const double end = nb_now() + comparison->bench->seconds * NB_SWEEP_N_TIMES;
    const double turn = MIN(TURN_SECONDS, comparison->bench->seconds / LEAST_ROUNDS);

    for (int round = 1; round <= LEAST_ROUNDS || nb_now() < end; round++) {
        for (int i = 0; i < NB_SWEEP_N_TIMES; i++)
            times[i] += (mean_time(comparison, i, turn) - times[i]) / round;
    }
}

static double settling_frame(const double *first_times, double mean)
{
    for (int frame = 0; frame + SETTLING_WINDOW <= LEARNING_FRAMES; frame++) {
        if (nb_quantile(first_times + frame, SETTLING_WINDOW, 0.5) <= SETTLED * mean)
            return frame + SETTLING_WINDOW / 2.0 - 0.5;
    }
    return NAN;
}

static void report(NbResults *results, const NbSweep *sweep, double ordinary,
                   const double *first_times)
{
    const double *times = sweep->times, learned = times[NB_SWEEP_LEARNED];
    const double alone = MIN(times[NB_SWEEP_CPU], times[NB_SWEEP_DEVICE]);
    int best = 0;

    for (int i = 1; i <= NB_SWEEP_DEVICE; i++)
        best = times[i] < times[best] ? i : best;
    nb_results_add(results, sweep->name,
                   (const double[]){times[NB_SWEEP_CPU] * 1e6, times[NB_SWEEP_DEVICE] * 1e6,
                                    ordinary * 1e6, times[best] * 1e6,
                                    (double)best / NB_SWEEP_DEVICE, times[NB_SWEEP_TWO_PHASE] * 1e6,
                                    learned * 1e6, nb_sweep_ideal(sweep) / learned,
                                    100 * (1 - learned / alone),
                                    settling_frame(first_times, learned)});
}

static gboolean run_workload(NbResults *results, const NbWorkload *workload, NbSweep *sweep,
                             GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)nb_stream_free);
    g_autoptr(GPtrArray) ordinary = nb_workload_frames(workload, results->bench, FALSE, NULL);
    g_autoptr(GPtrArray) ours = NULL;
    g_autoptr(GstAllocator) allocator = NULL;
    Comparison comparison = {results->bench, workload, streams, ordinary->pdata[0]};
    double first_times[LEARNING_FRAMES], ordinary_time;

    for (int i = 0; i < NB_SWEEP_N_TIMES; i++) {
        g_ptr_array_add(streams, new_stream(&comparison, i, error));
        if (!streams->pdata[i])
            return FALSE;
    }
    for (int i = 0; i < WARM_FRAMES; i++)
        nb_stream_push(streams->pdata[NB_SWEEP_DEVICE], comparison.frame);
    ordinary_time = mean_time(&comparison, NB_SWEEP_DEVICE, results->bench->seconds / LEAST_ROUNDS);
    allocator = nb_stream_get_allocator(streams->pdata[NB_SWEEP_DEVICE]);
    ours = nb_workload_frames(workload, results->bench, FALSE, allocator);
    comparison.frame = ours->pdata[0];

    /* So that the process's threads have started, and found their cores. */
    mean_time(&comparison, NB_SWEEP_CPU, results->bench->seconds / LEAST_ROUNDS);
    for (int i = 0; i < LEARNING_FRAMES; i++)
        first_times[i] = nb_stream_push(streams->pdata[NB_SWEEP_LEARNED], comparison.frame);
    time_all(&comparison, sweep->times);
    report(results, sweep, ordinary_time, first_times);
    return nb_streams_check(streams, error);
}

gboolean nb_bench_split(const NbBench *bench, GError **error)
{
    g_auto(NbResults) results = nb_results_begin(
        bench, "split",
        "Mean time of a frame in the memory that the element offers. Blocks are the published "
        "experiment:\n"
        "256x256 images of 16 blocks, in one job. The saving is against the better device alone.",
        figures);
    g_autoptr(GArray) sweeps = g_array_new(FALSE, FALSE, sizeof(NbSweep));

    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        NbSweep sweep = {.name = workloads[i].name};

        if (!nb_bench_wants(bench, sweep.name))
            continue;
        if (!run_workload(&results, &workloads[i], &sweep, error))
            return FALSE;
        g_array_append_val(sweeps, sweep);
    }
    return !bench->plot || nb_sweeps_plot(sweeps, bench->plot, error);
}
