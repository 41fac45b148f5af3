/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify on whole frames: its properties, and changes while it runs. */
#include "running.h"

#include "learn/evaluate.h"
#include "video/events.h"

#include <math.h>
#include <string.h>

static const char *model;

static GstHarness *make_harness(const char *properties)
{
    return nb_test_harness("nbclassify name=first device=cpu model=%s %s", model, properties);
}

static void test_labels_every_tile(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    g_autoptr(GstNbResult) result = nb_test_classify(harness, "abb/cba", 3);
    nb_assert_map(result, "abb/cba");
    g_assert_cmpstr(gst_nb_result_get_id(result), ==, "first");
    g_assert_cmpstr(gst_nb_result_get_model(result), ==, "shades");
    g_assert_cmpstr(gst_nb_result_get_label_name(result, gst_nb_result_get_label(result)), ==,
                    "grey");
    g_assert_cmpfloat(gst_nb_result_get_coverage(result, 1), ==, 0.5);
    g_assert_cmpuint(gst_nb_result_get_frame(result), ==, 0);
    g_assert_cmpuint(gst_nb_result_get_pts(result), ==, 3 * NB_TEST_FRAME_TIME);
    g_assert_cmpstr(
        gst_nb_result_get_devices(result)[gst_nb_result_get_tile_devices(result, NULL)[5]], ==,
        "cpu");
}

static void test_a_corrupted_frame_is_not_classified(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    nb_test_set_map(harness, "aa");
    for (guint i = 0; i < 3; i++) {
        GstBuffer *frame = nb_test_frame(i == 1 ? "ac" : "bb", i);
        if (i != 1)
            GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_CORRUPTED);
        g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, frame);
        g_assert_cmpint(result != NULL, ==, i > 0);
        if (result) {
            nb_assert_map(result, "ac");
            g_assert_cmpint(gst_nb_result_is_reused(result), ==, i == 2);
        }
    }
}

static void test_scope_whole_gives_one_label(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness(
        "nbclassify model=%s", nb_test_model_file("whole", NB_SCOPE_WHOLE, "dark,grey,bright"));
    g_autoptr(GstNbResult) result = nb_test_classify(harness, "ac/ca", 0);
    nb_assert_map(result, "b");
    g_autofree char *json = gst_nb_result_to_json(result, GST_NB_DETAIL_FULL, NULL);
    g_assert_null(strstr(json, "tiles"));
}

static void test_tile_size_overrides_the_models(void)
{
    g_autoptr(GstHarness) harness = make_harness("tile-size=8");
    nb_assert_classifies(harness, "ac", 0, "aacc/aacc");
    nb_test_set(harness, "nbclassify", "tile-size", "12");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "multiple of 8");
    nb_assert_classifies(harness, "ac", 1, "aacc/aacc");
    nb_test_set(harness, "nbclassify", "tile-size", "32");
    nb_assert_classifies(harness, "ac", 2, "b");
}

/* 'm' lies 3.9 deviations from dark and 4.1 from grey: odds of exp((4.1² - 3.9²) / 2). */
static void test_threshold_makes_unsure_tiles_unknown(void)
{
    g_autoptr(GstHarness) harness = make_harness("threshold=0.68");
    nb_assert_classifies(harness, "mmb", 0, "aab");
    nb_test_set(harness, "nbclassify", "threshold", "0.7");
    g_autoptr(GstNbResult) result = nb_test_classify(harness, "mmb", 1);
    nb_assert_map(result, "??b");
    g_assert_cmpint(gst_nb_result_get_label(result), ==, GST_NB_LABEL_UNKNOWN);
    g_assert_cmpfloat_with_epsilon(gst_nb_result_get_confidence(result), 1 / (1 + exp(-0.8)), 1e-3);
}

static void test_novelty_makes_strange_tiles_unknown(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    g_autoptr(GstNbResult) result = nb_test_classify(harness, "abcx", 0);
    nb_assert_map(result, "abcc");
    g_assert_cmpfloat(gst_nb_result_get_untypical(result), ==, 0.25);
    nb_test_set(harness, "nbclassify", "novelty", "0.01");
    nb_assert_classifies(harness, "abcx", 1, "abc?");
    nb_test_set(harness, "nbclassify", "novelty", "0.02");
    nb_assert_classifies(harness, "xbca", 2, "?bca");
}

static void test_warns_once_of_an_untypical_stream(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    for (guint i = 0; i < 100; i++)
        nb_assert_classifies(harness, "aax", i, "aac");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
    for (guint i = 100; i < 300; i++)
        nb_assert_classifies(harness, "axx", i, "acc");
    gst_harness_push_event(harness, gst_event_new_eos());
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "67% of this stream is untypical");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static void test_warns_of_an_untypical_still(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    nb_assert_classifies(harness, "x", 0, "c");
    gst_harness_push_event(harness, gst_event_new_eos());
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "untypical");
}

static void test_every_frame_of_an_interval_has_a_result(void)
{
    g_autoptr(GstHarness) harness = make_harness("inference-interval=5");
    for (guint i = 0; i < 12; i++) {
        const char *const maps[] = {"a", "b", "c"};
        g_autoptr(GstNbResult) result = nb_test_classify(harness, maps[i % 3], i);
        nb_assert_map(result, maps[i / 5 * 5 % 3]);
        g_assert_cmpint(gst_nb_result_is_reused(result), ==, i % 5 != 0);
        g_assert_cmpuint(gst_nb_result_get_frame(result), ==, i);
        g_assert_cmpuint(gst_nb_result_get_pts(result), ==, i * NB_TEST_FRAME_TIME);
    }
    g_autoptr(GstStructure) stats = nb_test_get_stats(harness);
    g_assert_cmpuint(nb_test_get_count(stats, "frames"), ==, 12);
    g_assert_cmpuint(nb_test_get_count(stats, "classified"), ==, 3);
    double median, most;
    g_assert_true(gst_structure_get(stats, "latency-p50", G_TYPE_DOUBLE, &median, "latency-max",
                                    G_TYPE_DOUBLE, &most, NULL));
    g_assert_true(median > 0 && median <= most);
}

/* After a step, the old class keeps exp(-t / 0.5), which passes a half between 0.3 and 0.4 s. */
static void test_smoothing_has_its_time_constant(void)
{
    g_autoptr(GstHarness) harness = make_harness("smoothing=0.5");
    nb_assert_classifies(harness, "ac", 0, "ac");
    g_autoptr(GstNbResult) result = nb_test_classify(harness, "bc", 1);
    g_assert_cmpfloat_with_epsilon(gst_nb_result_get_tile_confidences(result, NULL)[0], exp(-0.2),
                                   1e-4);
    nb_assert_classifies(harness, "bc", 3, "ac");
    nb_assert_classifies(harness, "bc", 4, "bc");
}

static void test_smoothing_steadies_novelty_too(void)
{
    g_autoptr(GstHarness) harness = make_harness("smoothing=0.5 novelty=0.01");
    nb_assert_classifies(harness, "c", 0, "c");
    nb_assert_classifies(harness, "x", 3, "c");
    nb_assert_classifies(harness, "x", 4, "?");
}

static void test_the_past_ends_with_a_flush_caps_model_or_source(void)
{
    const char *const pasts[] = {"smoothing=100", "inference-interval=100", "change-threshold=255"};
    for (guint i = 0; i < G_N_ELEMENTS(pasts); i++) {
        g_autoptr(GstHarness) harness = make_harness(pasts[i]);
        nb_assert_classifies(harness, "aa", 0, "aa");
        nb_assert_classifies(harness, "bb", 1, "aa");
        nb_test_flush(harness);
        nb_assert_classifies(harness, "bb", 2, "bb");
        nb_assert_classifies(harness, "c/c", 3, "c/c");
        nb_test_set(harness, "nbclassify", "model",
                    nb_test_model_file("other", NB_SCOPE_TILES, "x,y,z"));
        nb_assert_classifies(harness, "a/a", 4, "a/a");
        gst_harness_push_event(harness, nb_source_event_new("next.avi", 40));
        g_autoptr(GstNbResult) result = nb_test_classify(harness, "b/b", 5);
        nb_assert_map(result, "b/b");
        g_assert_cmpuint(gst_nb_result_get_frame(result), ==, 40);
    }
}

static void test_a_bad_model_leaves_the_old_one(void)
{
    g_autofree char *contents = NULL;
    gsize size;
    const char *cut = nb_test_path("cut.nbm");
    g_assert_true(g_file_get_contents(model, &contents, &size, NULL));
    g_assert_true(g_file_set_contents(cut, contents, (gssize)size - 9, NULL));

    g_autoptr(GstHarness) harness = make_harness("");
    const char *const bad[][2] = {
        {nb_test_path("missing.nbm"), "missing.nbm"}, {cut, "cut.nbm"}, {"", "needs a model"}};
    for (guint i = 0; i < G_N_ELEMENTS(bad); i++) {
        nb_test_set(harness, "nbclassify", "model", bad[i][0]);
        nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, bad[i][1]);
        nb_assert_classifies(harness, "abc", i, "abc");
    }
    g_autofree char *location = NULL;
    gst_harness_get(harness, "nbclassify", "model", &location, NULL);
    g_assert_cmpstr(location, ==, model);

    nb_test_set(harness, "nbclassify", "model",
                nb_test_model_file("two", NB_SCOPE_WHOLE, "dark,grey"));
    nb_assert_classifies(harness, "abc", 3, "b");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static void test_takes_models_from_a_teacher(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbclassify device=cpu");
    g_autoptr(NbModel) taught = nb_test_model(NB_SCOPE_TILES, "dark,grey");
    nb_test_set_map(harness, "ac");
    gst_harness_push_event(harness, nb_model_event_new(NULL));
    g_assert_null(nb_test_classify(harness, "ac", 0));
    gst_harness_push_event(harness, nb_model_event_new(taught));
    nb_assert_classifies(harness, "ac", 1, "ab");
    nb_test_set(harness, "nbclassify", "model", model);
    nb_assert_classifies(harness, "ac", 2, "ac");
    gst_harness_push_event(harness, nb_model_event_new(taught));
    nb_assert_classifies(harness, "ac", 3, "ab");
    gst_harness_push_event(harness, nb_model_event_new(NULL));
    nb_assert_classifies(harness, "ac", 4, "ac");
    g_assert_null(
        gst_pad_get_sticky_event(harness->sinkpad, GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, 0));
}

static void test_late_frames_reuse_the_result(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    nb_assert_classifies(harness, "a", 0, "a");
    gst_harness_push_upstream_event(
        harness, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 3 * NB_TEST_FRAME_TIME, 0));
    nb_assert_classifies(harness, "b", 1, "a");
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(harness->element), GST_MESSAGE_QOS);
    g_assert_nonnull(message);
    nb_test_set(harness, "nbclassify", "qos", "false");
    nb_assert_classifies(harness, "b", 2, "b");
    nb_test_set(harness, "nbclassify", "qos", "true");
    nb_assert_classifies(harness, "c", 3, "c");
    g_autoptr(GstStructure) stats = nb_test_get_stats(harness);
    g_assert_cmpuint(nb_test_get_count(stats, "late"), ==, 1);
}

static void test_utc_is_for_live_sources(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    const gint64 before = g_get_real_time();
    g_autoptr(GstNbResult) live = nb_test_classify(harness, "a", 0);
    g_assert_true(gst_nb_result_get_utc(live) >= before &&
                  gst_nb_result_get_utc(live) <= g_get_real_time());

    GstBuffer *buffer = nb_test_frame("a", 1);
    g_autoptr(GstCaps) ntp = gst_caps_new_empty_simple("timestamp/x-ntp");
    gst_buffer_add_reference_timestamp_meta(buffer, ntp, 2208988801 * GST_SECOND,
                                            GST_CLOCK_TIME_NONE);
    g_autoptr(GstNbResult) stamped = nb_test_classify_buffer(harness, buffer);
    g_assert_cmpint(gst_nb_result_get_utc(stamped), ==, G_USEC_PER_SEC);

    gst_harness_set_live(harness, FALSE);
    nb_test_flush(harness);
    g_autoptr(GstNbResult) stored = nb_test_classify(harness, "a", 2);
    g_assert_cmpint(gst_nb_result_get_utc(stored), ==, 0);
}

static void test_two_in_a_row_copy_no_pixel(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    g_autoptr(GstHarness) next = make_harness("result-id=coarse tile-size=32");
    nb_test_set_map(harness, "ac");
    nb_test_set_map(next, "ac");
    g_autoptr(GstBuffer) shared = nb_test_frame("ac", 0);
    g_autoptr(GstBuffer) out =
        gst_harness_push_and_pull(next, gst_harness_push_and_pull(harness, gst_buffer_ref(shared)));
    g_assert_true(gst_buffer_peek_memory(out, 0) == gst_buffer_peek_memory(shared, 0));
    g_assert_null(gst_buffer_get_nb_result(shared, NULL));
    g_autoptr(GstNbResult) fine = gst_buffer_get_nb_result(out, "first");
    g_autoptr(GstNbResult) latest = gst_buffer_get_nb_result(out, NULL);
    nb_assert_map(fine, "ac");
    nb_assert_map(latest, "b");
    g_assert_cmpstr(gst_nb_result_get_id(latest), ==, "coarse");
}

static void test_warns_once_of_novelty_without_bounds(void)
{
    g_autoptr(NbModel) boundless = nb_test_model(NB_SCOPE_TILES, "a,b,c");
    const char *path = nb_test_path("boundless.nbm");
    boundless->n_bounds = 0;
    g_assert_true(nb_model_save(boundless, path, NULL));

    g_autoptr(GstHarness) harness = make_harness("novelty=0.01");
    nb_assert_classifies(harness, "aax", 0, "aa?");
    nb_test_set(harness, "nbclassify", "novelty", "0");
    nb_test_set(harness, "nbclassify", "model", path);
    nb_assert_classifies(harness, "aax", 1, "aac");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
    nb_test_set(harness, "nbclassify", "novelty", "0.01");
    nb_assert_classifies(harness, "aax", 2, "aac");
    nb_assert_classifies(harness, "aax", 3, "aac");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "has no novelty bounds");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static void test_refuses_oversized_caps_once(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    for (guint i = 0; i < 3; i++)
        gst_harness_set_src_caps_str(
            harness, "video/x-raw,format=GRAY8,width=40000,height=16,framerate=1/1");
    nb_assert_complaint(harness->element, GST_MESSAGE_ERROR, "40000");
    nb_assert_complaint(harness->element, GST_MESSAGE_ERROR, NULL);
}

static void test_no_result_is_reused_at_another_size(void)
{
    g_autoptr(GstHarness) harness = make_harness("inference-interval=100");
    nb_assert_classifies(harness, "abc", 0, "abc");
    GstBuffer *buffer = nb_test_frame("abc", 1);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    crop->x = crop->width = crop->height = NB_TEST_TILE;
    g_autoptr(GstNbResult) cropped = nb_test_classify_buffer(harness, buffer);
    nb_assert_map(cropped, "b");
    nb_assert_classifies(harness, "cba", 2, "cba");
}

static void test_unchanged_tiles_keep_their_result_until_the_size_changes(void)
{
    g_autofree char *properties =
        g_strconcat("change-threshold=255 zones=",
                    nb_test_write("left.csv", "name,x,y,width,height\nleft,0,0,16,16\n"), NULL);
    g_autoptr(GstHarness) harness = make_harness(properties);
    nb_test_set_map(harness, "abc");
    for (guint i = 0; i < 4; i++) {
        GstBuffer *buffer = nb_test_frame(i == 0 ? "abc" : i < 3 ? "bbc" : "cbc", i);
        if (i >= 2) {
            GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
            crop->width = crop->height = NB_TEST_TILE;
        }
        if (i == 3)
            nb_test_set(harness, "nbclassify", "probabilities", "true");
        g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, buffer);
        g_assert_cmpint(gst_nb_result_get_label(result), ==, i < 2 ? 0 : (int)i - 1);
    }
}

static void test_takes_no_bytes_for_a_model(void)
{
    g_autoptr(GstHarness) harness = make_harness("");
    g_autoptr(GBytes) bytes = g_bytes_new_static("text", 4);
    GstStructure *fields = gst_structure_new("nb-model", "model", G_TYPE_BYTES, bytes, NULL);
    gst_harness_push_event(harness,
                           gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, fields));
    nb_assert_classifies(harness, "abc", 0, "abc");
}

/* Two classes that are alike get a half each. The second threshold is that, once it is a float. */
static void test_evaluation_rounds_a_threshold_as_the_element_does(void)
{
    g_autoptr(NbModel) twins = nb_test_model(NB_SCOPE_TILES, "a,b");
    g_autoptr(NbDataset) samples = nb_dataset_new(&twins->recipe, twins->n_features);
    g_autoptr(NbEngine) engine = nb_engine_new(&(NbEngineParams){.devices = "cpu"}, NULL);
    float *means = twins->mixture.means;
    memcpy(means + twins->n_features, means, twins->n_features * sizeof *means);
    nb_dataset_append(samples, means, nb_dataset_add_class(samples, "a", NULL), 0, FALSE);
    g_autoptr(NbEvaluation) strict = nb_evaluate(engine, twins, samples, 0.51, 0);
    g_autoptr(NbEvaluation) level =
        nb_evaluate(engine, twins, samples, strict->confidence[0] + 1e-12, 0);
    g_assert_cmpfloat(strict->unknown, ==, 1);
    g_assert_cmpfloat(level->unknown, ==, 0);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(test_labels_every_tile);
    nb_test_add(test_a_corrupted_frame_is_not_classified);
    nb_test_add(test_scope_whole_gives_one_label);
    nb_test_add(test_tile_size_overrides_the_models);
    nb_test_add(test_threshold_makes_unsure_tiles_unknown);
    nb_test_add(test_novelty_makes_strange_tiles_unknown);
    nb_test_add(test_warns_once_of_an_untypical_stream);
    nb_test_add(test_warns_of_an_untypical_still);
    nb_test_add(test_every_frame_of_an_interval_has_a_result);
    nb_test_add(test_smoothing_has_its_time_constant);
    nb_test_add(test_smoothing_steadies_novelty_too);
    nb_test_add(test_the_past_ends_with_a_flush_caps_model_or_source);
    nb_test_add(test_a_bad_model_leaves_the_old_one);
    nb_test_add(test_takes_models_from_a_teacher);
    nb_test_add(test_late_frames_reuse_the_result);
    nb_test_add(test_utc_is_for_live_sources);
    nb_test_add(test_two_in_a_row_copy_no_pixel);
    nb_test_add(test_warns_once_of_novelty_without_bounds);
    nb_test_add(test_refuses_oversized_caps_once);
    nb_test_add(test_no_result_is_reused_at_another_size);
    nb_test_add(test_unchanged_tiles_keep_their_result_until_the_size_changes);
    nb_test_add(test_takes_no_bytes_for_a_model);
    nb_test_add(test_evaluation_rounds_a_threshold_as_the_element_does);
    return nb_test_run();
}
