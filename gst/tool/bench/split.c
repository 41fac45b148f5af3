/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suite `split`: each device alone, fixed splits, and the two splits that learn. */
#include "base/save.h"
#include "tool/bench/stream.h"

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
    {"960 blocks mode", 1536, 2560, GST_VIDEO_FORMAT_NV12, NB_SET_MODE, 256, NB_BENCH_PLAIN,
     .n_images = 60},
    {"9600 blocks mode", 6144, 6400, GST_VIDEO_FORMAT_NV12, NB_SET_MODE, 256, NB_BENCH_PLAIN,
     .n_images = 600},
    {"320x240 texture", 320, 240, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32,
     .model = NB_BENCH_BAYES},
    {"1080p texture", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32,
     .model = NB_BENCH_BAYES},
    {"4K texture", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"4K detail", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_BAYES},
    {"8K texture", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 32, .model = NB_BENCH_BAYES},
    {"8K detail tile 64", 7680, 4320, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 64,
     .model = NB_BENCH_BAYES},
    {"4K rbf 256", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_BUDGET},
    {"1080p rbf 256", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32,
     .model = NB_BENCH_BUDGET},
    {"1080p rbf", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_RBF},
    {"720p rbf tile 16", 1280, 720, GST_VIDEO_FORMAT_NV12, NB_SET_TEXTURE, 16,
     .model = NB_BENCH_RBF},
    {"4K rbf", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_DETAIL, 32, .model = NB_BENCH_RBF},
    {"320x240 net", 320, 240, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"1080p net", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET, 16, .model = NB_BENCH_BAYES},
    {"1080p net-large", 1920, 1080, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16,
     .model = NB_BENCH_BAYES},
    {"4K net-large", 3840, 2160, GST_VIDEO_FORMAT_NV12, NB_SET_NET_LARGE, 16,
     .model = NB_BENCH_BAYES},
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

/* Fixed splits in tenths, from the CPU alone to the device alone; then the two that learn, and
 * the device alone on a frame that is not in the element's memory. */
enum {
    SWEEP_CPU,
    SWEEP_DEVICE = 10,
    SWEEP_TWO_PHASE,
    SWEEP_LEARNED,
    SWEEP_OTHER_MEMORY,
    SWEEP_N_TIMES,
};

typedef struct Sweep {
    const char *name;
    double times[SWEEP_N_TIMES]; /* Seconds. */
} Sweep;

/* If neither device were slowed by the other, or by its share being smaller. */
static double ideal_time(const Sweep *sweep)
{
    return 1 / (1 / sweep->times[SWEEP_CPU] + 1 / sweep->times[SWEEP_DEVICE]);
}

typedef struct Comparison {
    const NbBench *bench;
    const NbWorkload *workload;
    GPtrArray *streams; /* In the order of a Sweep's times. */
    GstBuffer *frame, *other_frame;
} Comparison;

static NbStream *new_stream(const Comparison *comparison, int index, GError **error)
{
    const NbBench *bench = comparison->bench;
    g_autofree char *both = g_strconcat("cpu,", bench->device, NULL);
    const gboolean is_alone = index == SWEEP_DEVICE || index == SWEEP_OTHER_MEMORY;
    const char *devices = index == SWEEP_CPU ? "cpu" : is_alone ? bench->device : both;
    const NbSplitMode split = index == SWEEP_LEARNED     ? NB_SPLIT_LEARNED
                              : index == SWEEP_TWO_PHASE ? NB_SPLIT_TWO_PHASE
                                                         : NB_SPLIT_FIXED;

    return nb_stream_new(bench, comparison->workload, error,
                         "device=%s n-threads=%u memory=%s split=%s device-share=%g", devices,
                         bench->n_threads, bench->memory, nb_split_names[split],
                         (double)MIN(index, SWEEP_DEVICE) / SWEEP_DEVICE);
}

/* The mean, so that what `learned` spends on trials counts. */
static double mean_time(const Comparison *comparison, int index, double seconds)
{
    GstBuffer *frame = index == SWEEP_OTHER_MEMORY ? comparison->other_frame : comparison->frame;
    double total = 0;
    guint n = 0;

    nb_stream_push(comparison->streams->pdata[index], frame);
    for (; n < LEAST_FRAMES_PER_TURN || total < seconds; n++)
        total += nb_stream_push(comparison->streams->pdata[index], frame);
    return total / n;
}

/* `times` start as 0. */
static void time_all(const Comparison *comparison, double *times)
{
    const double end = nb_now() + comparison->bench->seconds * SWEEP_N_TIMES;
    const double turn = MIN(TURN_SECONDS, comparison->bench->seconds / LEAST_ROUNDS);

    for (int round = 1; round <= LEAST_ROUNDS || nb_now() < end; round++) {
        for (int i = 0; i < SWEEP_N_TIMES; i++)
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

static void report(NbResults *results, const Sweep *sweep, const double *first_times)
{
    const double *times = sweep->times, learned = times[SWEEP_LEARNED];
    const double alone = MIN(times[SWEEP_CPU], times[SWEEP_DEVICE]);
    int best = 0;

    for (int i = 1; i <= SWEEP_DEVICE; i++)
        best = times[i] < times[best] ? i : best;
    nb_results_add(results, sweep->name,
                   (const double[]){times[SWEEP_CPU] * 1e6, times[SWEEP_DEVICE] * 1e6,
                                    times[SWEEP_OTHER_MEMORY] * 1e6, times[best] * 1e6,
                                    (double)best / SWEEP_DEVICE, times[SWEEP_TWO_PHASE] * 1e6,
                                    learned * 1e6, ideal_time(sweep) / learned,
                                    100 * (1 - learned / alone),
                                    settling_frame(first_times, learned)});
}

static gboolean run_workload(NbResults *results, const NbWorkload *workload, Sweep *sweep,
                             GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)nb_stream_free);
    g_autoptr(GPtrArray) ordinary = nb_workload_frames(workload, results->bench, FALSE, NULL);
    g_autoptr(GPtrArray) ours = NULL;
    g_autoptr(GstAllocator) allocator = NULL;
    Comparison comparison = {results->bench, workload, streams, NULL, ordinary->pdata[0]};
    double first_times[LEARNING_FRAMES];

    for (int i = 0; i < SWEEP_N_TIMES; i++) {
        g_ptr_array_add(streams, new_stream(&comparison, i, error));
        if (!streams->pdata[i])
            return FALSE;
    }
    for (int i = 0; i < WARM_FRAMES; i++)
        nb_stream_push(streams->pdata[SWEEP_DEVICE], comparison.other_frame);
    allocator = nb_stream_get_allocator(streams->pdata[SWEEP_DEVICE]);
    ours = nb_workload_frames(workload, results->bench, FALSE, allocator);
    comparison.frame = ours->pdata[0];

    /* So that the process's threads have started, and found their cores. */
    mean_time(&comparison, SWEEP_CPU, results->bench->seconds / LEAST_ROUNDS);
    for (int i = 0; i < LEARNING_FRAMES; i++)
        first_times[i] = nb_stream_push(streams->pdata[SWEEP_LEARNED], comparison.frame);
    time_all(&comparison, sweep->times);
    report(results, sweep, first_times);
    return nb_streams_check(streams, error);
}

/* The plot: SVG with a panel for each sweep. The program keeps the C locale for numbers. */

#define COLUMNS 3
#define CELL_WIDTH 320
#define CELL_HEIGHT 240
#define LEGEND_HEIGHT 36
#define LEFT 56
#define TOP 30
#define WIDTH 240
#define HEIGHT 160

typedef struct Line {
    const char *name, *style;
} Line;

enum {
    FIXED,
    LEARNED,
    TWO_PHASE,
    IDEAL,
    N_LINES,
};

static const Line lines[N_LINES] = {
    [FIXED] = {"fixed", "stroke='#0072b2'"},
    [LEARNED] = {"learned", "stroke='#d55e00'"},
    [TWO_PHASE] = {"two-phase", "stroke='#009e73' stroke-dasharray='8 4'"},
    [IDEAL] = {"ideal", "stroke='#666' stroke-dasharray='2 3'"},
};

/* A round number of milliseconds, of which four reach past every time. */
static double tick_for(const Sweep *sweep)
{
    double most = 0, tick;

    for (int i = 0; i <= SWEEP_LEARNED; i++)
        most = MAX(most, sweep->times[i] * 1e3);
    tick = pow(10, floor(log10(most / 4)));
    for (int i = 0; 4 * tick < most; i++)
        tick *= i == 1 ? 2.5 : 2;
    return tick;
}

static void draw_panel(GString *svg, const Sweep *sweep, guint index)
{
    const double tick = tick_for(sweep), scale = HEIGHT * 1e3 / (4 * tick);
    const double levels[N_LINES] = {0, sweep->times[SWEEP_LEARNED], sweep->times[SWEEP_TWO_PHASE],
                                    ideal_time(sweep)};

    g_string_append_printf(
        svg, "<g transform='translate(%u %u)'><text y='-12' font-weight='bold'>%s, ms</text>\n",
        index % COLUMNS * CELL_WIDTH + LEFT, index / COLUMNS * CELL_HEIGHT + LEGEND_HEIGHT + TOP,
        sweep->name);
    for (int i = 0; i <= 4; i++) {
        g_string_append_printf(
            svg,
            "<path d='M0 %dh%d' stroke='#ddd'/><text x='-8' y='%d' text-anchor='end'>%g</text>"
            "<text x='%d' y='%d' text-anchor='middle'>%d%%</text>\n",
            HEIGHT * i / 4, WIDTH, HEIGHT * i / 4 + 4, tick * (4 - i), WIDTH * i / 4, HEIGHT + 16,
            25 * i);
    }
    g_string_append_printf(svg,
                           "<text x='%d' y='%d' text-anchor='middle'>the device's "
                           "share</text>\n<polyline fill='none' stroke-width='2' %s points='",
                           WIDTH / 2, HEIGHT + 32, lines[FIXED].style);
    for (int i = 0; i <= SWEEP_DEVICE; i++)
        g_string_append_printf(svg, "%d,%.1f ", WIDTH * i / SWEEP_DEVICE,
                               HEIGHT - sweep->times[i] * scale);
    g_string_append(svg, "'/>\n");
    for (int i = LEARNED; i < N_LINES; i++)
        g_string_append_printf(svg, "<path d='M0 %.1fh%d' stroke-width='2' %s/>\n",
                               HEIGHT - levels[i] * scale, WIDTH, lines[i].style);
    g_string_append(svg, "</g>\n");
}

static gboolean plot_sweeps(const GArray *sweeps, const char *path, GError **error)
{
    g_autoptr(GString) svg = g_string_new(NULL);

    g_string_printf(
        svg,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' font-family='sans-serif' "
        "font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
        COLUMNS * CELL_WIDTH, LEGEND_HEIGHT + (sweeps->len + COLUMNS - 1) / COLUMNS * CELL_HEIGHT);
    for (int i = 0; i < N_LINES; i++)
        g_string_append_printf(
            svg, "<path d='M%d 18h32' stroke-width='2' %s/><text x='%d' y='22'>%s</text>\n",
            LEFT + 130 * i, lines[i].style, LEFT + 130 * i + 38, lines[i].name);
    for (guint i = 0; i < sweeps->len; i++)
        draw_panel(svg, &g_array_index(sweeps, Sweep, i), i);
    g_string_append(svg, "</svg>\n");
    return nb_save_bytes(path, svg->str, svg->len, error);
}

gboolean nb_bench_split(const NbBench *bench, GError **error)
{
    g_auto(NbResults) results = nb_results_begin(
        bench, "split",
        "Mean time of a frame in the memory that the element offers. Blocks are the published "
        "experiment:\n"
        "256x256 images of 16 blocks, in one job. The saving is against the better device alone.",
        figures);
    g_autoptr(GArray) sweeps = g_array_new(FALSE, FALSE, sizeof(Sweep));

    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        Sweep sweep = {.name = workloads[i].name};
        /* A driver that runs on the CPU would take minutes over a network's large frames. */
        const gboolean needs_gpu = workloads[i].set >= NB_SET_NET && workloads[i].height > 240;

        if (!nb_bench_wants(bench, sweep.name) || (needs_gpu && !bench->has_gpu))
            continue;
        if (!run_workload(&results, &workloads[i], &sweep, error))
            return FALSE;
        g_array_append_val(sweeps, sweep);
    }
    return !bench->plot || plot_sweeps(sweeps, bench->plot, error);
}
