/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbregions: connected tiles become regions of interest. */
#include "running.h"

/* The regions on a buffer, as in "grass 0,0 16x32;". */
static char *describe(GstBuffer *buffer)
{
    GString *text = g_string_new(NULL);
    GstVideoRegionOfInterestMeta *roi;

    for (int id = 1; (roi = gst_buffer_get_video_region_of_interest_meta_id(buffer, id)); id++)
        g_string_append_printf(text, "%s %u,%u %ux%u;", g_quark_to_string(roi->roi_type), roi->x,
                               roi->y, roi->w, roi->h);
    return g_string_free(text, FALSE);
}

static GstBuffer *mark(const char *line, const char *map)
{
    g_autoptr(GstHarness) harness = nb_test_harness("%s", line);

    nb_test_set_map(harness, map);
    return gst_harness_push_and_pull(harness, nb_test_labelled_frame(map, 0));
}

static void check(const char *line, const char *map, const char *expected)
{
    g_autoptr(GstBuffer) buffer = mark(line, map);
    g_autofree char *regions = describe(buffer);

    g_assert_cmpstr(regions, ==, expected);
}

static void test_joins_tiles_by_their_sides_only(void)
{
    check("nbregions", "a?a?/aaa?/???a", "grass 0,0 48x32;grass 48,32 16x16;");
    check("nbregions", "?a/a.", "grass 16,0 16x16;grass 0,16 16x16;");
    check("nbregions", "ab/ab", "grass 0,0 16x32;road 16,0 16x32;");
}

static void test_keeps_chosen_classes_of_enough_tiles(void)
{
    check("nbregions classes=sky,unknown", "ac?", "sky 16,0 16x16;unknown 32,0 16x16;");
    check("nbregions min-tiles=2", "abb", "road 16,0 32x16;");
    check("nbregions result-id=other", "abb", "");
    check("nbregions result-id=\"\"", "a", "grass 0,0 16x16;");
}

static void test_follows_scaling(void)
{
    check("videoscale ! video/x-raw,width=96,height=32 ! nbregions classes=road", "abb",
          "road 32,0 64x32;");
}

static void test_gives_confidence_and_size(void)
{
    g_autoptr(GstBuffer) buffer = mark("nbregions", "aa/a?");
    const GstStructure *fields = gst_video_region_of_interest_meta_get_param(
        gst_buffer_get_video_region_of_interest_meta_id(buffer, 1), "nbregions");
    double confidence;
    guint n_tiles;

    g_assert_true(gst_structure_get(fields, "confidence", G_TYPE_DOUBLE, &confidence, "tiles",
                                    G_TYPE_UINT, &n_tiles, NULL));
    g_assert_cmpfloat(confidence, ==, 0.75);
    g_assert_cmpuint(n_tiles, ==, 3);
}

static void test_keeps_the_largest_past_the_limit(void)
{
    g_autoptr(GString) map = g_string_new(NULL);

    for (int row = 0; row < 140; row++) {
        for (int column = 0; column < 140; column++)
            g_string_append_c(map, row == 70 ? 'c' : "ab"[(row + column) % 2]);
        g_string_append(map, row < 139 ? "/" : "");
    }

    g_autoptr(GstBuffer) buffer = mark("nbregions", map->str);

    g_assert_cmpuint(gst_buffer_get_n_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==,
                     4096);
    g_assert_cmpuint(gst_buffer_get_video_region_of_interest_meta_id(buffer, 1)->w, ==, 2240);
}

static void test_feeds_a_second_classifier(void)
{
    g_autofree char *line =
        g_strdup_printf("nbregions classes=road ! nbclassify device=cpu inference-region=roi-list "
                        "model=%s",
                        nb_test_model_file("whole", NB_SCOPE_WHOLE, "dark,grey,bright"));
    g_autoptr(GstBuffer) buffer = mark(line, "abb/acc");
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(buffer, NULL);
    g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, 0);

    g_assert_cmpuint(gst_nb_result_get_n_regions(result), ==, 1);
    g_assert_cmpstr(gst_nb_result_get_name(region), ==, "road");
    nb_assert_map(region, "b");
}

static void test_warns_once_of_a_wrong_result_id(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbregions result-id=typo");

    nb_test_set_map(harness, "ab");
    for (guint i = 0; i < 2; i++)
        g_assert_cmpint(gst_harness_push(harness, nb_test_labelled_frame("ab", i)), ==,
                        GST_FLOW_OK);
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "result-id");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static void test_warns_once_of_frames_with_no_result(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbregions");

    for (guint i = 0; i < 2; i++)
        g_assert_null(nb_test_classify(harness, "ab", i));
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "put nbclassify upstream");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static void test_all_is_every_class_unless_one_has_that_name(void)
{
    g_autofree char *line =
        g_strdup_printf("nbclassify device=cpu model=%s ! nbregions classes=all",
                        nb_test_model_file("odd", NB_SCOPE_TILES, "none,all"));

    check("nbregions classes=all", "ab?", "grass 0,0 16x16;road 16,0 16x16;");
    check(line, "ab", "all 16,0 16x16;");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_joins_tiles_by_their_sides_only);
    nb_test_add(test_keeps_chosen_classes_of_enough_tiles);
    nb_test_add(test_follows_scaling);
    nb_test_add(test_gives_confidence_and_size);
    nb_test_add(test_keeps_the_largest_past_the_limit);
    nb_test_add(test_feeds_a_second_classifier);
    nb_test_add(test_warns_once_of_a_wrong_result_id);
    nb_test_add(test_all_is_every_class_unless_one_has_that_name);
    nb_test_add(test_warns_once_of_frames_with_no_result);
    return nb_test_run();
}
