/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify on zones and on regions of interest. */
#include "running.h"

static const char *model, *whole_model;

static GstHarness *make_zoned(const char *model_path, const char *zones)
{
    return nb_test_harness("nbclassify device=cpu model=%s zones=%s", model_path,
                           nb_test_write("zones.csv", zones));
}

/* Each region as "name x,y WxH map;". */
static void assert_regions(GstNbResult *result, const char *expected)
{
    g_autoptr(GString) actual = g_string_new(NULL);
    g_assert_true(gst_nb_result_has_regions(result));
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        g_autofree char *map = nb_test_result_map(region);
        int x, y, width, height;
        gst_nb_result_get_rect(region, &x, &y, &width, &height);
        g_string_append_printf(actual, "%s %d,%d %dx%d %s;", gst_nb_result_get_name(region), x, y,
                               width, height, map);
    }
    g_assert_cmpstr(actual->str, ==, expected);
    gst_nb_result_unref(result);
}

static void test_only_zones_are_classified(void)
{
    g_autoptr(GstHarness) harness =
        make_zoned(model, "name,x,y,width,height\ngate,16,0,32,16\nbay,0,16,16,16\n");
    assert_regions(nb_test_classify(harness, "abc/caa", 0), "gate 16,0 32x16 bc;bay 0,16 16x16 c;");
    g_autoptr(GstStructure) stats = nb_test_get_stats(harness);
    const GValue *cpu = gst_value_array_get_value(gst_structure_get_value(stats, "devices"), 0);
    g_assert_cmpuint(nb_test_get_count(gst_value_get_structure(cpu), "samples"), ==, 3);
}

static void test_zones_are_classified_from_what_is_inside(void)
{
    g_autoptr(GstHarness) harness = make_zoned(
        model, "name,x,y,width,height\nedge,32,-8,99,24\nfar,500,0,9,9\ntiny,19,21,3,2\n");
    for (guint i = 0; i < 2; i++)
        assert_regions(nb_test_classify(harness, "abc/cba", i),
                       "edge 32,0 16x16 c;tiny 18,20 4x3 b;");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING,
                        "\"far\" lies outside the 48x32 frame");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
}

static GstNbResult *classify_resized(GstHarness *harness, const char *map, guint number)
{
    nb_test_set_map(harness, map);
    return nb_test_classify(harness, map, number);
}

static void test_zones_follow_the_size(void)
{
    g_autoptr(GstHarness) harness = make_zoned(
        model, "name,x,y,width,height,frame_width,frame_height\nz,160,0,160,160,320,160");
    assert_regions(classify_resized(harness, "ab", 0), "z 16,0 16x16 b;");
    assert_regions(classify_resized(harness, "aabc/aacb", 1), "z 32,0 32x32 bc/cb;");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
    assert_regions(classify_resized(harness, "ab/ac", 2), "z 16,0 16x32 b/c;");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "other proportions");
}

static void test_a_change_of_size_under_fixed_zones_is_warned_of(void)
{
    g_autoptr(GstHarness) harness = make_zoned(model, "name,x,y,width,height\nz,16,0,16,16\n");
    assert_regions(classify_resized(harness, "ab", 0), "z 16,0 16x16 b;");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
    assert_regions(classify_resized(harness, "aabb/aabb", 1), "z 16,0 16x16 a;");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "from 32x16 to 64x32");
}

static void test_a_polygon_holds_the_tiles_whose_centres_it_has(void)
{
    g_autoptr(GstHarness) harness =
        make_zoned(model, "name,polygon\nwedge,0 0 48 0 48 4 4 48 0 48\n");
    nb_test_set(harness, "nbclassify", "smoothing", "1");
    nb_test_set(harness, "nbclassify", "threshold", "0.5");
    GstNbResult *result = nb_test_classify(harness, "abc/bcc/ccc", 0);
    g_autoptr(GstNbResult) wedge = gst_nb_result_get_region(result, 0);
    double x, y;
    g_assert_cmpfloat(gst_nb_result_get_coverage(result, 2), ==, 0.5);
    g_assert_true(gst_nb_result_get_corner(wedge, 2, &x, &y) && x == 48 && y == 4);
    g_assert_false(gst_nb_result_get_corner(wedge, 5, &x, &y));
    assert_regions(result, "wedge 0,0 48x48 abc/bc./c..;");
}

static void test_scope_whole_labels_a_slanted_zone(void)
{
    g_autoptr(GstHarness) harness =
        make_zoned(whole_model, "name,polygon\nbay,24 4 44 24 24 44 4 24\n");
    GstNbResult *result = nb_test_classify(harness, "aca/ccc/aca", 0);
    g_assert_cmpint(gst_nb_result_get_label_at(result, 24, 24), ==, 2);
    g_assert_cmpint(gst_nb_result_get_label_at(result, 6, 6), ==, GST_NB_LABEL_SKIPPED);
    assert_regions(result, "bay 4,4 40x40 c;");
}

static void test_zones_change_while_playing(void)
{
    g_autoptr(GstHarness) harness = make_zoned(model, "name,polygon\nwedge,0 0 32 0 0 20\n");
    nb_test_set(harness, "nbclassify", "model", whole_model);
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "wedge");
    nb_test_set(harness, "nbclassify", "zones",
                nb_test_write("bad.csv", "x,y,width,height\n0,0,6O,1\n"));
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "bad.csv:2");
    assert_regions(nb_test_classify(harness, "ab", 0), "wedge 0,0 32x16 a.;");
    nb_test_set(harness, "nbclassify", "zones",
                nb_test_write("new.csv", "name,x,y,width,height\nnew,16,0,16,16\n"));
    assert_regions(nb_test_classify(harness, "ab", 1), "new 16,0 16x16 b;");
    nb_test_set(harness, "nbclassify", "zones", "");
    nb_assert_classifies(harness, "ab", 2, "ab");
}

static GstHarness *make_roi_harness(const char *properties)
{
    GstHarness *harness = nb_test_harness(
        "nbclassify device=cpu model=%s inference-region=roi-list %s", model, properties);
    nb_test_set_map(harness, "abc");
    return harness;
}

static GstBuffer *mark(GstBuffer *buffer, const char *type, int x, guint width)
{
    gst_buffer_add_video_region_of_interest_meta(buffer, type, x, 0, width, NB_TEST_TILE);
    return buffer;
}

static void test_regions_of_interest_of_the_chosen_types(void)
{
    g_autoptr(GstHarness) harness = make_roi_harness("object-class=\"car, van\"");
    GstBuffer *buffer = mark(mark(mark(nb_test_frame("abc", 0), "van", -8, 24), "dog", 0, 48),
                             "car", 16, G_MAXUINT);
    assert_regions(nb_test_classify_buffer(harness, buffer), "van 0,0 16x16 a;car 16,0 32x16 bc;");

    GstNbResult *empty = nb_test_classify(harness, "abc", 1);
    g_autofree char *json = gst_nb_result_to_json(empty, GST_NB_DETAIL_TILES, NULL);
    g_assert_true(g_str_has_suffix(json, "\"untypical\":0,\"unfamiliar\":false,\"regions\":[]}"));
    g_assert_cmpint(gst_nb_result_get_label(empty), ==, GST_NB_LABEL_UNKNOWN);
    assert_regions(empty, "");
}

static void test_only_a_region_that_stays_is_smoothed(void)
{
    g_autoptr(GstHarness) harness = make_roi_harness("smoothing=100");
    GstBuffer *first = mark(mark(nb_test_frame("aaa", 0), "car", 0, 16), "car", 32, 16);
    GstBuffer *second = mark(mark(nb_test_frame("ccc", 1), "car", 16, 16), "car", 0, 16);
    assert_regions(nb_test_classify_buffer(harness, first), "car 0,0 16x16 a;car 32,0 16x16 a;");
    assert_regions(nb_test_classify_buffer(harness, second), "car 16,0 16x16 c;car 0,0 16x16 a;");
}

static void test_too_many_regions_are_refused(void)
{
    g_autoptr(GstHarness) harness = make_roi_harness("");
    g_autoptr(GstBuffer) buffer = nb_test_frame("abc", 0);
    for (guint i = 0; i < NB_MAX_REGIONS; i++)
        mark(buffer, "car", 0, 16);
    g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, gst_buffer_copy(buffer));
    g_assert_cmpuint(gst_nb_result_get_n_regions(result), ==, 4096);
    g_assert_cmpint(gst_harness_push(harness, mark(gst_buffer_copy(buffer), "car", 0, 16)), ==,
                    GST_FLOW_ERROR);
    nb_assert_complaint(harness->element, GST_MESSAGE_ERROR, "the limit is 4096");
}

static void test_all_is_every_type_unless_one_has_that_name(void)
{
    g_autoptr(GstHarness) harness = make_roi_harness("object-class=all");
    GstBuffer *buffer = mark(mark(nb_test_frame("abc", 0), "van", 0, 16), "dog", 16, 16);
    assert_regions(nb_test_classify_buffer(harness, buffer), "van 0,0 16x16 a;dog 16,0 16x16 b;");
    buffer = mark(mark(nb_test_frame("abc", 1), "van", 0, 16), "all", 16, 16);
    assert_regions(nb_test_classify_buffer(harness, buffer), "all 16,0 16x16 b;");
    buffer = mark(nb_test_frame("abc", 2), "van", 0, 16);
    assert_regions(nb_test_classify_buffer(harness, buffer), "");
}

static void test_zones_with_the_same_bounds_are_smoothed_apart(void)
{
    g_autoptr(GstHarness) harness =
        make_zoned(model, "name,polygon\nz,0 0 32 0 0 16\nz,0 0 32 0 32 16\n");
    nb_test_set(harness, "nbclassify", "smoothing", "100");
    assert_regions(nb_test_classify(harness, "ab", 0), "z 0,0 32x16 a.;z 0,0 32x16 .b;");
    nb_test_set(harness, "nbclassify", "threshold", "0.1");
    assert_regions(nb_test_classify(harness, "cc", 1), "z 0,0 32x16 a.;z 0,0 32x16 .b;");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    whole_model = nb_test_model_file("whole", NB_SCOPE_WHOLE, "dark,grey,bright");
    nb_test_add(test_only_zones_are_classified);
    nb_test_add(test_zones_are_classified_from_what_is_inside);
    nb_test_add(test_zones_follow_the_size);
    nb_test_add(test_a_change_of_size_under_fixed_zones_is_warned_of);
    nb_test_add(test_a_polygon_holds_the_tiles_whose_centres_it_has);
    nb_test_add(test_scope_whole_labels_a_slanted_zone);
    nb_test_add(test_zones_change_while_playing);
    nb_test_add(test_regions_of_interest_of_the_chosen_types);
    nb_test_add(test_only_a_region_that_stays_is_smoothed);
    nb_test_add(test_too_many_regions_are_refused);
    nb_test_add(test_all_is_every_type_unless_one_has_that_name);
    nb_test_add(test_zones_with_the_same_bounds_are_smoothed_apart);
    return nb_test_run();
}
