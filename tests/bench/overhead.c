/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nbclassify adds to the engine's time on a 1080p frame.
 *
 * Each figure is the median, over many frames, of the time to pass through a harness less the time
 * that the engine reports for the same frame. Then the same for a call of GstNbClassifier, less the
 * element's time in turn with it. Exits with 1 if that misses its target. */
#include "running.h"

#include "meta/classifier.h"

#include <stdlib.h>

#define N_FRAMES 1001
#define MOST_CALL_MICROSECONDS 50

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double get_engine_seconds(GstHarness *harness)
{
    g_autoptr(GstStructure) stats = nb_test_get_stats(harness);
    const GValue *cpu = gst_value_array_get_value(gst_structure_get_value(stats, "devices"), 0);
    double seconds = 0;
    g_assert_true(gst_structure_get_double(gst_value_get_structure(cpu), "seconds", &seconds));
    return seconds;
}

static void measure(const char *model, guint tile_size, const char *properties)
{
    g_autoptr(GstHarness) harness = nb_test_harness(
        "nbclassify model=%s device=cpu n-threads=1 tile-size=%u %s", model, tile_size, properties);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, 1920, 1080);
    gst_harness_set_live(harness, FALSE);
    nb_test_set_info(harness, &info);

    /* Noise halfway between two classes, so that no label can be predicted from the last. */
    g_autofree guint8 *pixels = g_malloc(info.size);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < info.size; i++)
        pixels[i] = i < info.offset[1] ? g_rand_int_range(random, 35, 135) : 128;

    double added[N_FRAMES];
    for (guint i = 0; i < N_FRAMES; i++) {
        GstBuffer *buffer =
            gst_buffer_new_wrapped_full(0, pixels, info.size, 0, info.size, NULL, NULL);
        const double before = get_engine_seconds(harness);
        const GstClockTime start = gst_util_get_timestamp();
        gst_buffer_unref(gst_harness_push_and_pull(harness, buffer));
        added[i] = (double)(gst_util_get_timestamp() - start) / GST_SECOND;
        added[i] -= get_engine_seconds(harness) - before;
    }
    qsort(added, N_FRAMES, sizeof *added, compare_times);
    g_print("%4u-pixel tiles  %-28s %6.1f us\n", tile_size, properties, 1e6 * added[N_FRAMES >> 1]);
}

static gboolean measure_call(const char *model)
{
    g_autoptr(GstHarness) harness =
        nb_test_harness("nbclassify model=%s device=cpu n-threads=1", model);
    g_autoptr(GstNbClassifier) classifier = gst_nb_classifier_new(model, NULL);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, 1920, 1080);
    gst_harness_set_live(harness, FALSE);
    nb_test_set_info(harness, &info);
    g_object_set(classifier, "device", "cpu", "n-threads", 1, NULL);
    g_autoptr(GBytes) pixels =
        g_bytes_new_take(memset(g_malloc(info.size), 128, info.size), info.size);

    double added[N_FRAMES];
    for (guint i = 0; i < N_FRAMES; i++) {
        GstBuffer *buffer = gst_buffer_new_wrapped_bytes(pixels);
        const GstClockTime start = gst_util_get_timestamp();
        gst_buffer_unref(gst_harness_push_and_pull(harness, buffer));
        const GstClockTime between = gst_util_get_timestamp();
        gst_nb_result_unref(
            gst_nb_classifier_classify(classifier, pixels, 1920, 1080, 0, "NV12", NULL));
        added[i] = ((double)(gst_util_get_timestamp() - between) - (double)(between - start)) /
                   GST_USECOND;
    }
    qsort(added, N_FRAMES, sizeof *added, compare_times);
    const gboolean met = added[N_FRAMES >> 1] <= MOST_CALL_MICROSECONDS;
    g_print("A call of GstNbClassifier, less the element    %6.1f us%s\n", added[N_FRAMES >> 1],
            met ? "" : "  MISSED");
    return met;
}

int main(int argc, char **argv)
{
    static const char *const settings[] = {"", "threshold=0.7 novelty=0.01", "smoothing=0.5"};
    nb_test_init(&argc, &argv);
    const char *model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
        measure(model, 1024, settings[i]);
        measure(model, 32, settings[i]);
        measure(model, 16, settings[i]);
    }
    const gboolean met = measure_call(model);
    nb_test_clean_up();
    return !met;
}
