/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nboverlay, nbmask and nbexport cost at 1080p, in copies of the frame; and how nbtrigger
 * scales.
 *
 * Each figure is the median over many frames, with the copy timed in turn with the element and both
 * in cache. Exits with 1 if a target is missed. */
#include "helpers.h"

#include "meta/private.h"

#include <stdlib.h>
#include <string.h>

#define WIDTH 1920
#define HEIGHT 1080
#define TILE 32
#define COLUMNS (WIDTH / TILE)
#define N_CLASSES 10
#define N_FRAMES 501

#define MATTE "nbmask classes=grass n-threads=1 ! capsfilter caps=video/x-raw,format=GRAY8"

typedef struct Case {
    const char *line;
    GstVideoFormat format;
    int patch;     /* The side, in tiles, of squares that share a label. */
    double target; /* In copies; 0 for none. */
} Case;

static const Case cases[] = {
    {"nboverlay", GST_VIDEO_FORMAT_NV12, 4, 6},
    {"nboverlay", GST_VIDEO_FORMAT_NV12, 1, 6},
    {"nboverlay", GST_VIDEO_FORMAT_I420, 4, 6},
    {"nboverlay", GST_VIDEO_FORMAT_I420, 1, 6},
    {"nboverlay", GST_VIDEO_FORMAT_YUY2, 4, 6},
    {"nboverlay", GST_VIDEO_FORMAT_BGRx, 4, 6},
    {"nboverlay", GST_VIDEO_FORMAT_P010_10LE, 4, 6},
    {"nboverlay show=confidence", GST_VIDEO_FORMAT_NV12, 4, 6},
    {"nboverlay edges=true n-threads=1", GST_VIDEO_FORMAT_NV12, 4, 0},
    {MATTE, GST_VIDEO_FORMAT_NV12, 4, 25},
    {MATTE, GST_VIDEO_FORMAT_NV12, 1, 25},
    {MATTE, GST_VIDEO_FORMAT_I420, 4, 25},
    {MATTE, GST_VIDEO_FORMAT_BGRx, 4, 25},
    {"nbmask classes=grass n-threads=1", GST_VIDEO_FORMAT_I420, 4, 0},
    {"nbmask classes=grass n-threads=1", GST_VIDEO_FORMAT_BGRx, 4, 0},
    {"nbexport", GST_VIDEO_FORMAT_NV12, 1, 1},
    {"nbexport detail=full", GST_VIDEO_FORMAT_NV12, 1, 0},
    {"nbexport format=csv", GST_VIDEO_FORMAT_NV12, 1, 0},
};

static GstNbResult *make_result(NbResultInfo *info, int patch, GRand *random)
{
    const NbResultShape shape = {.width = WIDTH, .height = HEIGHT, .tile_size = TILE};
    GstNbResult *result = nb_result_new(info, &shape, &(NbStamp){0});
    gint16 *labels = result->part->planes[NB_PLANE_LABELS];
    float *confidences = result->part->planes[NB_PLANE_CONFIDENCES];
    guint8 *devices = result->part->planes[NB_PLANE_DEVICES];

    for (gsize i = 0; i < nb_part_n_samples(result->part); i++) {
        gsize corner = i - i % COLUMNS % patch - i / COLUMNS % patch * COLUMNS;

        labels[i] = (gint16)(corner == i ? g_rand_int_range(random, 0, N_CLASSES) : labels[corner]);
        confidences[i] = (float)g_rand_double_range(random, 0.3, 1);
        devices[i] = 0;
    }
    nb_result_sum_up(result, NULL);
    return result;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const guint64 *)a > *(const guint64 *)b) -
           (*(const guint64 *)a < *(const guint64 *)b);
}

static double median_microseconds(GstClockTime *times)
{
    qsort(times, N_FRAMES, sizeof *times, compare_times);
    return (double)times[N_FRAMES >> 1] / GST_USECOND;
}

static gboolean measure(const Case *test, NbResultInfo *names)
{
    g_autoptr(GstHarness) harness = nb_test_harness("%s", test->line);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GstClockTime copies[N_FRAMES], pushes[N_FRAMES];
    GstVideoInfo info;

    gst_video_info_set_format(&info, test->format, WIDTH, HEIGHT);
    nb_test_set_info(harness, &info);

    g_autofree guint8 *source = g_malloc(info.size);
    g_autofree guint8 *pixels = g_malloc(info.size);

    for (gsize i = 0; i < info.size; i++)
        source[i] = i / 40 % 97 + 80 + g_rand_int_range(random, 0, 8);
    for (guint i = 0; i < N_FRAMES; i++) {
        g_autoptr(GstNbResult) result = make_result(names, test->patch, random);
        GstBuffer *buffer =
            gst_buffer_new_wrapped_full(0, pixels, info.size, 0, info.size, NULL, NULL);

        gst_buffer_add_nb_result(buffer, result);

        GstClockTime start = gst_util_get_timestamp();

        memcpy(pixels, source, info.size);
        copies[i] = gst_util_get_timestamp() - start;
        g_assert_cmpint(gst_harness_push(harness, buffer), ==, GST_FLOW_OK);
        pushes[i] = gst_util_get_timestamp() - start - copies[i];
        while ((buffer = gst_harness_try_pull(harness)))
            gst_buffer_unref(buffer);
    }

    double copy = median_microseconds(copies), push = median_microseconds(pushes);
    gboolean missed = test->target > 0 && push > test->target * copy;

    g_print("%-10s %-8s %6.0f us  copy %4.0f us  %5.2f copies  %s%s\n", GST_VIDEO_INFO_NAME(&info),
            test->patch > 1 ? "patches" : "speckle", push, copy, push / copy, test->line,
            missed ? "  MISSED" : "");
    return !missed;
}

/* With 255 classes, all numbered as the zones are. */
static double time_a_watch(guint n_zones)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbtrigger");
    g_auto(GStrv) names = g_new0(char *, n_zones + 1);
    g_autofree NbRegion *zones = g_new0(NbRegion, n_zones);
    const char *classes[NB_MAX_CLASSES + 1] = {0};
    GstClockTime least = GST_CLOCK_TIME_NONE;

    for (guint i = 0; i < n_zones; i++)
        zones[i] = (NbRegion){names[i] = g_strdup_printf("%u", i), .rect = {0, 0, 2, 2}};
    memcpy(classes, names, NB_MAX_CLASSES * sizeof(char *));
    g_autoptr(NbResultInfo) info =
        nb_result_info_new("bench", "bench", classes, (const char *[]){"cpu", NULL});
    const NbResultShape shape = {NB_TEST_TILE, NB_TEST_TILE, 0, TRUE, zones, .n_regions = n_zones};
    g_autoptr(GstNbResult) result = nb_result_new(info, &shape, &(NbStamp){0});

    memset(result->part->planes[NB_PLANE_LABELS], 0, n_zones * sizeof(gint16));
    memset(result->part->planes[NB_PLANE_CONFIDENCES], 0, n_zones * sizeof(float));
    nb_result_sum_up(result, NULL);
    nb_test_set_map(harness, "a");
    gst_bus_set_flushing(harness->element->bus, TRUE);
    for (guint i = 0; i < 5; i++) {
        GstBuffer *buffer = nb_test_frame("a", i);
        const GstClockTime start = gst_util_get_timestamp();

        gst_buffer_add_nb_result(buffer, result);
        gst_buffer_unref(gst_harness_push_and_pull(harness, buffer));
        least = MIN(least, gst_util_get_timestamp() - start);
    }
    return (double)least / n_zones / NB_MAX_CLASSES;
}

/* The larger table falls out of the cache, which may cost a few times as much. */
static gboolean measure_trigger(void)
{
    const double few = time_a_watch(NB_MAX_REGIONS / 16), many = time_a_watch(NB_MAX_REGIONS);
    const gboolean missed = many > 4 * few;

    g_print("nbtrigger, ns a watch: %.0f with %d zones, %.0f with %d%s\n", few, NB_MAX_REGIONS / 16,
            many, NB_MAX_REGIONS, missed ? "  MISSED" : "");
    return !missed;
}

int main(int argc, char **argv)
{
    static const char *const classes[N_CLASSES + 1] = {
        "building", "car", "crop", "forest", "grass", "person", "river", "road", "sand", "sky"};
    gboolean met = TRUE;

    gst_init(&argc, &argv);

    g_autoptr(GstPlugin) plugin = gst_plugin_load_file(NB_TEST_PLUGIN, NULL);
    g_autoptr(NbResultInfo) info =
        nb_result_info_new("bench", "bench", classes, (const char *[]){"cpu", NULL});

    g_assert_nonnull(plugin);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (argc < 2 || g_str_has_prefix(cases[i].line, argv[1]))
            met &= measure(&cases[i], info);
    }
    if (argc < 2 || g_str_equal(argv[1], "nbtrigger"))
        met &= measure_trigger();
    return !met;
}
