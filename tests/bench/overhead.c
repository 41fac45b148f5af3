/* What nbclassify adds to the engine's time on a frame.
 *
 * Tiles are small and their features cheap, so that the difference is not lost in the engine's own
 * time. Each figure is the median of the differences, with engine and element timed in turn. */
#include "running.h"

#include "engine/engine.h"

#include <stdlib.h>

#define TILE 8
#define N_FRAMES 2001

static int compare_times(const void *a, const void *b)
{
    const gint64 difference = *(const gint64 *)a - *(const gint64 *)b;
    return (difference > 0) - (difference < 0);
}

static void measure(const char *location, int columns, int rows, const char *properties)
{
    const gsize n = (gsize)columns * rows;
    const int width = columns * TILE, height = rows * TILE;
    g_autofree guint8 *pixels = g_malloc(n * TILE * TILE);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < n * TILE * TILE; i++)
        pixels[i] = g_rand_int_range(random, 30, 130);

    g_autoptr(NbModel) model = nb_model_load(location, NULL);
    g_autoptr(NbEngine) engine =
        nb_engine_new(&(NbEngineParams){.devices = "cpu", .n_threads = 1}, NULL);
    const NbPicture picture = {.format = NB_FORMAT_GRAY8,
                               .width = width,
                               .height = height,
                               .planes = {pixels},
                               .strides = {width}};
    const NbInput input = {&picture, 1, &(NbArea){.rect = {0, 0, width, height}}, 1, TILE};
    g_autofree float *room = g_new(float, 4 * n);
    const NbOutput output = {.confidence = room,
                             .distance = room + n,
                             .labels = (gint16 *)(room + 2 * n),
                             .devices = (guint8 *)(room + 3 * n)};

    g_autoptr(GstHarness) harness = nb_test_harness(
        "nbclassify model=%s device=cpu n-threads=1 tile-size=%d %s", location, TILE, properties);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, width, height);
    gst_harness_set_live(harness, FALSE);
    nb_test_set_info(harness, &info);

    gint64 added[N_FRAMES];
    for (guint i = 0; i < N_FRAMES; i++) {
        GstBuffer *buffer =
            gst_buffer_new_wrapped_full(0, pixels, info.size, 0, info.size, NULL, NULL);
        const GstClockTime start = gst_util_get_timestamp();
        nb_engine_classify(engine, model, &input, &output);
        const GstClockTime middle = gst_util_get_timestamp();
        gst_buffer_unref(gst_harness_push_and_pull(harness, buffer));
        added[i] = GST_CLOCK_DIFF(middle, gst_util_get_timestamp()) - GST_CLOCK_DIFF(start, middle);
    }
    qsort(added, N_FRAMES, sizeof *added, compare_times);
    g_print("%5zu tiles %-28s %6.1f us\n", n, properties,
            (double)added[N_FRAMES >> 1] / GST_USECOND);
}

int main(int argc, char **argv)
{
    static const char *const settings[] = {"", "threshold=0.7 novelty=0.01", "smoothing=0.5"};
    nb_test_init(&argc, &argv);
    const char *model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
        measure(model, 1, 1, settings[i]);
        measure(model, 60, 34, settings[i]);
        measure(model, 120, 68, settings[i]);
    }
    nb_test_clean_up();
    return 0;
}
