/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties are set on one thread while another starts or streams. */
#include "running.h"

#define SWAPS 1000
#define MAP "abcc/cbaa/bbca/cacb"

static const char *models[2];
static GAsyncQueue *turns;

/* Swaps again once the last swap has shown in a frame, beside the frames that follow. */
static gpointer swap(gpointer element)
{
    for (guint i = 1; i <= SWAPS; i++) {
        g_async_queue_pop(turns);
        g_autoptr(GstStructure) stats = NULL;
        g_object_set(element, "model", models[i % 2], NULL);
        g_object_get(element, "stats", &stats, NULL);
    }
    return NULL;
}

static void test_no_frame_is_dropped_or_mixed(void)
{
    models[0] = nb_test_model_file("three", NB_SCOPE_TILES, "dark,grey,bright");
    models[1] = nb_test_model_file("two", NB_SCOPE_TILES, "dark,light");
    turns = g_async_queue_new();
    g_autoptr(GstHarness) harness =
        nb_test_harness("nbclassify device=cpu n-threads=3 smoothing=1 model=%s", models[0]);
    g_autoptr(GstElement) element = gst_harness_find_element(harness, "nbclassify");
    GThread *swapper = g_thread_new("swapper", swap, element);

    guint changes = 0;
    gboolean had_two = FALSE;
    g_async_queue_push(turns, turns);
    for (guint frame = 0; changes < SWAPS; frame++) {
        g_autoptr(GstNbResult) result = nb_test_classify(harness, MAP, frame);
        const gboolean has_two = g_str_equal(gst_nb_result_get_model(result), "two");
        g_assert_cmpuint(gst_nb_result_get_frame(result), ==, frame);
        g_assert_cmpuint(gst_nb_result_get_n_classes(result), ==, has_two ? 2 : 3);
        nb_assert_map(result, has_two ? "abbb/bbaa/bbba/babb" : MAP);
        if (has_two != had_two && ++changes < SWAPS)
            g_async_queue_push(turns, turns);
        had_two = has_two;
    }
    g_thread_join(swapper);
    g_async_queue_unref(turns);
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static gpointer raise_threshold(gpointer element)
{
    double threshold;
    g_object_get(element, "threshold", &threshold, NULL);
    g_object_set(element, "threshold", threshold + 0.7, NULL);
    g_async_queue_push(turns, turns);
    return NULL;
}

static GstElement *starting;

/* The engine logs while it opens its devices, so waiting here is like a slow driver. */
static void stall_opening(const char *message)
{
    nb_log_set_func(NULL);
    GThread *application = g_thread_new("application", raise_threshold, starting);
    g_assert_nonnull(g_async_queue_timeout_pop(turns, 20 * G_TIME_SPAN_SECOND));
    g_thread_join(application);
}

static void test_properties_answer_while_devices_open(void)
{
    g_autoptr(GAsyncQueue) answers = turns = g_async_queue_new();
    g_autoptr(GstElement) element = starting =
        gst_element_factory_make_full("nbclassify", "device", "cpu", "model",
                                      nb_test_model_file("two", NB_SCOPE_TILES, "a,b"), NULL);
    nb_log_set_func(stall_opening);
    g_autoptr(GstHarness) harness = gst_harness_new_with_element(element, "sink", "src");
    nb_assert_classifies(harness, "mb", 0, "?b");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_no_frame_is_dropped_or_mixed);
    nb_test_add(test_properties_answer_while_devices_open);
    return nb_test_run();
}
