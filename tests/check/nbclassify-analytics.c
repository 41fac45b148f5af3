/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalytics metadata, in and out of nbclassify. Built only where GStreamer has it. Handles
 * are not const, since 1.24 does not take them so. */
#include "running.h"

#include <gst/analytics/analytics.h>

static const char *model;

static GstBuffer *classify(const char *line_end, const char *map, GstBuffer *buffer)
{
    g_autoptr(GstHarness) harness =
        nb_test_harness("nbclassify device=cpu novelty=0.01 model=%s %s", model, line_end);
    nb_test_set_map(harness, map);
    return gst_harness_push_and_pull(harness, buffer ? buffer : nb_test_frame(map, 0));
}

static GstAnalyticsMtd find_first(GstBuffer *buffer, GstAnalyticsMtdType type)
{
    GstAnalyticsMtd found;
    gpointer state = NULL;
    g_assert_true(gst_analytics_relation_meta_iterate(
        gst_buffer_get_analytics_relation_meta(buffer), &state, type, &found));
    return found;
}

static GstAnalyticsClsMtd find_classes(const GstAnalyticsMtd *of)
{
    GstAnalyticsClsMtd found;
    g_assert_true(gst_analytics_relation_meta_get_direct_related(
        of->meta, of->id, GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type(),
        NULL, &found));
    return found;
}

static const char *get_class(GstAnalyticsClsMtd *classes, gsize index)
{
    return g_quark_to_string(gst_analytics_cls_mtd_get_quark(classes, index));
}

static void test_the_frame_has_its_label(void)
{
    g_autoptr(GstBuffer) buffer = classify("", "abb", NULL);
    GstAnalyticsClsMtd label = find_first(buffer, gst_analytics_cls_mtd_get_mtd_type());
    g_assert_cmpstr(get_class(&label, 0), ==, "grey");
    g_assert_cmpfloat(gst_analytics_cls_mtd_get_level(&label, 0), >, 0.99);
}

static void test_tiles_are_one_mask(void)
{
#if GST_CHECK_VERSION(1, 26, 0)
    g_autoptr(GstBuffer) buffer = classify("", "abc/xaa", NULL);
    const GstAnalyticsSegmentationMtd segments =
        find_first(buffer, gst_analytics_segmentation_mtd_get_mtd_type());
    int x, y;
    guint width, height;
    g_autoptr(GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask(&segments, &x, &y, &width, &height);
    g_assert_true(x == 0 && y == 0 && width == 48 && height == 32);
    g_assert_cmpint(gst_buffer_get_video_meta(mask)->stride[0], ==, 3);
    g_assert_cmpint(gst_buffer_memcmp(mask, 0, "\1\2\3\0\1\1", 6), ==, 0);
    GstAnalyticsClsMtd classes = find_classes(&segments);
    g_assert_cmpstr(get_class(&classes, 0), ==, "unknown");
    g_assert_cmpstr(get_class(&classes, 3), ==, "bright");
#else
    g_test_skip("GStreamer has segmentation from 1.26 on");
#endif
}

static void test_a_stretched_mask_lies_on_the_tiles(void)
{
#if GST_CHECK_VERSION(1, 26, 0)
    GstBuffer *frame = nb_test_frame("abc/caa", 0);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(frame);
    *crop = (GstVideoCropMeta){crop->meta, .width = 40, .height = 20};
    g_autoptr(GstBuffer) buffer = classify("", "abc/caa", frame);
    const GstAnalyticsSegmentationMtd segments =
        find_first(buffer, gst_analytics_segmentation_mtd_get_mtd_type());
    int x, y;
    guint width, height;
    g_autoptr(GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask(&segments, &x, &y, &width, &height);
    const GstVideoMeta *size = gst_buffer_get_video_meta(mask);
    g_assert_true(width == 40 && height == 20 && size->width == 5 && size->height == 5);
    g_assert_cmpint(gst_buffer_memcmp(mask, 15, "\1\1\2\2\3\3\3\1\1\1", 10), ==, 0);
    g_assert_true(gst_analytics_relation_meta_get_direct_related(
        segments.meta, segments.id, GST_ANALYTICS_REL_TYPE_N_TO_N,
        gst_analytics_cls_mtd_get_mtd_type(), NULL, &(GstAnalyticsMtd){0}));
#else
    g_test_skip("GStreamer has segmentation from 1.26 on");
#endif
}

static void test_a_detected_object_gets_its_label(void)
{
    GstBuffer *frame = nb_test_frame("aac", 0);
    GstAnalyticsODMtd car;
    gst_analytics_relation_meta_add_od_mtd(gst_buffer_add_analytics_relation_meta(frame),
                                           g_quark_from_string("car"), 33, 1, 99, 9, 0.5F, &car);
    g_autoptr(GstBuffer) buffer = classify("inference-region=roi-list", "aac", frame);
    GstAnalyticsODMtd object = find_first(buffer, gst_analytics_od_mtd_get_mtd_type());
    GstAnalyticsClsMtd label = find_classes(&object);
    g_assert_cmpstr(get_class(&label, 0), ==, "bright");
}

static void test_a_zone_becomes_an_object(void)
{
    g_autofree char *zones = g_strconcat(
        "zones=", nb_test_write("zones.csv", "name,x,y,width,height\ngate,16,0,16,16\n"), NULL);
    g_autoptr(GstBuffer) buffer = classify(zones, "abc", NULL);
    GstAnalyticsODMtd object = find_first(buffer, gst_analytics_od_mtd_get_mtd_type());
    GstAnalyticsClsMtd label = find_classes(&object);
    g_assert_cmpstr(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&object)), ==, "gate");
    g_assert_cmpstr(get_class(&label, 0), ==, "grey");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(test_the_frame_has_its_label);
    nb_test_add(test_tiles_are_one_mask);
    nb_test_add(test_a_stretched_mask_lies_on_the_tiles);
    nb_test_add(test_a_detected_object_gets_its_label);
    nb_test_add(test_a_zone_becomes_an_object);
    return nb_test_run();
}
