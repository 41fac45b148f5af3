/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public library: sums, accessors, JSON, and the metadata on its way through other elements. */
#include "running.h"

#include "meta/private.h"
#include "meta/text.h"

#include <json-glib/json-glib.h>
#include <string.h>

static const char *const classes[] = {"grass", "road", NULL};
static const char *const devices[] = {"cpu", NULL};
static const NbRegion zones[] = {{"gate", .rect = {16, 0, 32, 16}},
                                 {"bay", .rect = {0, 16, 32, 8}}};

static GstNbResult *make_result(const NbResultShape *shape, const gint16 *labels,
                                const float *confidences, const guint8 *untypical)
{
    const NbStamp stamp = {.frame = 12, .pts = 1200 * GST_MSECOND, .utc = 1769851801200000};
    g_autoptr(NbResultInfo) info = nb_result_info_new("test", "yard", classes, devices);
    GstNbResult *result = nb_result_new(info, shape, &stamp);
    gsize n = 0;
    for (guint i = 0; i <= result->n_regions; i++)
        n += nb_part_n_samples(&result->part[i]);
    memcpy(result->part->planes[NB_PLANE_LABELS], labels, n * sizeof *labels);
    memcpy(result->part->planes[NB_PLANE_CONFIDENCES], confidences, n * sizeof *confidences);
    nb_result_sum_up(result, untypical);
    return result;
}

static void assert_rect(const GstNbResult *result, guint column, guint row, const char *expected)
{
    int x, y, width, height;
    gst_nb_result_get_tiles_rect(result, column, row, 1, 1, &x, &y, &width, &height);
    g_autofree char *actual = g_strdup_printf("%d,%d %dx%d", x, y, width, height);
    g_assert_cmpstr(actual, ==, expected);
}

static void test_json_is_the_manuals_example(void)
{
    const NbResultShape shape = {.width = 48, .height = 32, .tile_size = 16};
    g_autoptr(GstNbResult) result = make_result(&shape, (gint16[]){0, 0, 1, 0, -1, 1},
                                                (float[]){0.99F, 0.96F, 0.8F, 0.99F, 0.4F, 0.93F},
                                                (guint8[]){0, 0, 0, 0, 1, 0});
    g_autofree char *full = gst_nb_result_to_json(result, GST_NB_DETAIL_FULL, "yard.avi");
    g_assert_cmpstr(
        full, ==,
        "{\"source\":\"yard.avi\",\"frame\":12,\"pts\":1.2,\"utc\":\"2026-01-31T09:30:01.200Z\","
        "\"width\":48,\"height\":32,\"model\":\"yard\",\"reused\":false,"
        "\"classes\":[\"grass\",\"road\"],\"label\":\"grass\",\"confidence\":0.98,"
        "\"coverage\":{\"grass\":0.5,\"road\":0.3333,\"unknown\":0.1667},\"untypical\":0.1667,"
        "\"unfamiliar\":false,"
        "\"tiles\":{\"size\":16,\"columns\":3,\"rows\":2,\"labels\":[0,0,1,0,-1,1],"
        "\"confidence\":[0.99,0.96,0.8,0.99,0.4,0.93]}}");

    g_autofree char *tiles = gst_nb_result_to_json(result, GST_NB_DETAIL_TILES, NULL);
    g_assert_true(g_str_has_prefix(tiles, "{\"frame\":12,"));
    g_assert_true(g_str_has_suffix(tiles, "\"labels\":[0,0,1,0,-1,1]}}"));
    g_autofree char *summary = gst_nb_result_to_json(result, GST_NB_DETAIL_SUMMARY, NULL);
    g_assert_true(g_str_has_suffix(summary, "\"untypical\":0.1667,\"unfamiliar\":false}"));
}

static void test_regions_sum_up_to_the_frame(void)
{
    const NbResultShape shape = {48, 32, 16, TRUE, zones, 2, 0};
    g_autoptr(GstNbResult) result =
        make_result(&shape, (gint16[]){1, 1, -2, 0}, (float[]){0.5F, 1, 0, 0.25F}, NULL);
    g_autofree char *json = gst_nb_result_to_json(result, GST_NB_DETAIL_TILES, NULL);
    g_assert_cmpstr(
        strstr(json, "\"label\""), ==,
        "\"label\":\"road\",\"confidence\":0.75,\"coverage\":{\"grass\":0.2,\"road\":0.8,"
        "\"unknown\":0},\"untypical\":0,\"unfamiliar\":false,\"regions\":[{\"name\":\"gate\",\"x\":"
        "16,\"y\":0,"
        "\"width\":32,\"height\":16,\"label\":\"road\",\"confidence\":0.75,\"coverage\":{"
        "\"grass\":0,\"road\":1,\"unknown\":0},\"tiles\":{\"size\":16,\"columns\":2,\"rows\":1,"
        "\"labels\":[1,1]}},{\"name\":\"bay\",\"x\":0,\"y\":16,\"width\":32,\"height\":8,"
        "\"label\":\"grass\",\"confidence\":0.25,\"coverage\":{\"grass\":1,\"road\":0,"
        "\"unknown\":0},\"tiles\":{\"size\":16,\"columns\":2,\"rows\":1,\"labels\":[-2,0]}}]}");
    g_assert_cmpint(gst_nb_result_get_label_at(result, 47, 15), ==, 1);
    g_assert_cmpint(gst_nb_result_get_label_at(result, 16, 16), ==, 0);
    g_assert_cmpint(gst_nb_result_get_label_at(result, 15, 15), ==, GST_NB_LABEL_SKIPPED);
    g_assert_null(gst_nb_result_get_region(result, 2));
    g_assert_null(gst_nb_result_get_tile_labels(result, NULL));

    g_autoptr(GstNbResult) bay = gst_nb_result_get_region(result, 1);
    g_clear_pointer(&result, gst_nb_result_unref);
    g_assert_cmpstr(gst_nb_result_get_name(bay), ==, "bay");
    nb_assert_map(bay, ".a");
}

/* Against counting pixel by pixel, on grids whose last column and row are partial. */
static void test_coverage_counts_pixels(void)
{
    enum {
        TILE = 8,
        MOST = 20 * 20
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        const NbResultShape shape = {.width = g_rand_int_range(random, 1, 20 * TILE),
                                     .height = g_rand_int_range(random, 1, 20 * TILE),
                                     .tile_size = TILE};
        gint16 labels[MOST];
        float confidences[MOST];
        guint8 untypical[MOST];
        for (int i = 0; i < MOST; i++) {
            labels[i] = (gint16)g_rand_int_range(random, i ? -2 : 0, 2);
            confidences[i] = 0.5F + 0.125F * (float)labels[i];
            untypical[i] = labels[i] != -2 && g_rand_boolean(random);
        }
        g_autoptr(GstNbResult) result = make_result(&shape, labels, confidences, untypical);

        double pixels[4] = {0}, odd = 0;
        for (int i = 0; i < shape.width * shape.height; i++) {
            const int x = i % shape.width, y = i / shape.width;
            const int tile = y / TILE * ((shape.width + TILE - 1) / TILE) + x / TILE;
            g_assert_cmpint(gst_nb_result_get_label_at(result, x, y), ==, labels[tile]);
            pixels[2 + labels[tile]]++;
            odd += untypical[tile];
        }
        const double examined = pixels[1] + pixels[2] + pixels[3];
        const int winner = gst_nb_result_get_label(result);
        for (int label = -1; label < 2; label++) {
            g_assert_cmpfloat(gst_nb_result_get_coverage(result, label), ==,
                              pixels[2 + label] / examined);
            g_assert_cmpfloat(pixels[2 + winner], >=, pixels[2 + label]);
        }
        g_assert_cmpfloat(gst_nb_result_get_untypical(result), ==, odd / examined);
        g_assert_cmpfloat(gst_nb_result_get_confidence(result), ==, 0.5 + 0.125 * winner);
    }
}

static void test_numbers_are_printfs(void)
{
    for (int i = 0; i <= 10000; i++) {
        char expected[NB_MAX_NUMBER_LENGTH], actual[NB_MAX_NUMBER_LENGTH];
        g_ascii_formatd(expected, sizeof expected, "%g", i / 1e4);
        *nb_put_share(actual, (float)(i / 1e4)) = '\0';
        g_assert_cmpstr(actual, ==, expected);
        g_ascii_formatd(expected, sizeof expected, "%.9g", (i - 5000) * 7 / 1e3);
        *nb_put_decimal(actual, (i - 5000) * 7, 3) = '\0';
        g_assert_cmpstr(actual, ==, expected);
    }
}

static void test_names_stay_text_in_json(void)
{
    const char *const name = "\"a\\\n\t\001</script>é草";
    g_autoptr(NbResultInfo) info =
        nb_result_info_new("id", name, (const char *[]){name, NULL}, devices);
    const NbRegion region = {(char *)name, .rect = {0, 0, 8, 8}};
    g_autoptr(GstNbResult) result =
        nb_result_new(info, &(NbResultShape){8, 8, 0, TRUE, &region, 1, 0},
                      &(NbStamp){.pts = GST_CLOCK_TIME_NONE});
    *(gint16 *)result->part->planes[NB_PLANE_LABELS] = 0;
    *(float *)result->part->planes[NB_PLANE_CONFIDENCES] = 1;
    nb_result_sum_up(result, NULL);

    g_autofree char *json = gst_nb_result_to_json(result, GST_NB_DETAIL_FULL, "caf\xe9.avi");
    g_assert_null(strchr(json, '\n'));
    g_autoptr(JsonNode) root = json_from_string(json, NULL);
    JsonObject *record = json_node_get_object(root);
    JsonArray *regions = json_object_get_array_member(record, "regions");
    g_assert_cmpstr(json_object_get_string_member(record, "source"), ==, "caf\uFFFD.avi");
    g_assert_cmpstr(json_object_get_string_member(record, "model"), ==, name);
    g_assert_cmpstr(json_object_get_string_member(record, "label"), ==, name);
    g_assert_cmpstr(
        json_object_get_string_member(json_array_get_object_element(regions, 0), "name"), ==, name);
    g_assert_true(json_object_get_null_member(record, "pts"));
}

static GstNbResult *pass_through(const char *line, const char *map)
{
    g_autoptr(GstHarness) harness = nb_test_harness("%s", line);
    nb_test_set_map(harness, map);
    return nb_test_classify_buffer(harness, nb_test_labelled_frame(map, 0));
}

static void test_follows_conversion_and_scaling(void)
{
    g_autoptr(GstNbResult) result =
        pass_through("videoconvert ! video/x-raw,format=RGB ! videoscale ! capsfilter "
                     "caps=video/x-raw,width=24,height=16",
                     "abc/ccb");
    nb_assert_map(result, "abc/ccb");
    assert_rect(result, 2, 1, "16,8 8x8");
    g_assert_cmpint(gst_nb_result_get_label_at(result, 8, 7), ==, 1);
    g_assert_cmpint(gst_nb_result_get_label_at(result, 24, 7), ==, GST_NB_LABEL_SKIPPED);
    g_autofree char *json = gst_nb_result_to_json(result, GST_NB_DETAIL_TILES, NULL);
    g_assert_nonnull(strstr(json, "\"width\":24,\"height\":16,"));
    g_assert_nonnull(strstr(json, "{\"size\":8,\"columns\":3,\"rows\":2,\"labels\""));
}

static void test_uneven_scaling_writes_the_grid(void)
{
    g_autoptr(GstNbResult) result = pass_through(
        "videoscale add-borders=false ! capsfilter caps=video/x-raw,width=96,height=16", "abc/ccb");
    assert_rect(result, 2, 1, "64,8 32x8");
    g_autofree char *json = gst_nb_result_to_json(result, GST_NB_DETAIL_TILES, NULL);
    g_assert_nonnull(strstr(json, "\"grid\":[32,0,0,8,0,0]"));
}

static void test_a_single_field_keeps_its_height(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness(
        "videoconvert ! capsfilter caps=\"video/x-raw(format:Interlaced),format=NV12\"");
    GstVideoInfo info;
    gst_video_info_set_interlaced_format(&info, GST_VIDEO_FORMAT_I420,
                                         GST_VIDEO_INTERLACE_MODE_ALTERNATE, 32, 32);
    nb_test_set_info(harness, &info);
    GstBuffer *field = nb_test_labelled_frame("ab", 0);
    GST_BUFFER_FLAG_SET(field, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, field);
    int width, height;
    gst_nb_result_get_frame_size(result, &width, &height);
    g_assert_cmpint(height, ==, 16);
    assert_rect(result, 1, 0, "16,0 16x16");
}

static void test_readers_apply_the_crop(void)
{
    g_autoptr(GstNbResult) result = nb_test_result("abc/ccb", 0);
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    gst_buffer_add_nb_result(buffer, result);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    crop->x = 20;
    crop->width = crop->height = 28;
    g_autoptr(GstNbResult) cropped = gst_buffer_get_nb_result(buffer, "test");
    g_assert_cmpint(gst_nb_result_get_label_at(cropped, 0, 0), ==, 1);
    assert_rect(cropped, 2, 0, "12,0 16x16");
}

static void test_follows_flips_and_crops(void)
{
#if GST_CHECK_VERSION(1, 28, 0)
    g_autoptr(GstNbResult) turned = pass_through("videoflip video-direction=90r", "abc/ccb");
    assert_rect(turned, 0, 0, "16,0 16x16");
    assert_rect(turned, 2, 1, "0,32 16x16");
    g_assert_cmpint(gst_nb_result_get_label_at(turned, 31, 16), ==, 1);
    g_autoptr(GstNbResult) mirrored = pass_through("videoflip video-direction=horiz", "abc/ccb");
    assert_rect(mirrored, 0, 1, "32,16 16x16");
    g_autoptr(GstNbResult) cropped = pass_through("videocrop left=16 top=8", "abc/ccb");
    assert_rect(cropped, 1, 1, "0,8 16x16");
    g_autoptr(GstNbResult) bordered = pass_through(
        "videoscale ! capsfilter caps=video/x-raw,width=48,height=16,pixel-aspect-ratio=1/1",
        "abc/ccb");
    assert_rect(bordered, 0, 0, "12,0 8x8");
#else
    g_test_skip("GStreamer tells of flips and crops from 1.28 on");
#endif
}

static void test_the_latest_survives_copying(void)
{
    g_autoptr(GstNbResult) first = nb_test_result("a", 0), second = nb_test_result("b", 0);
    g_autoptr(GstBuffer) buffer = gst_buffer_new();
    g_assert_null(gst_buffer_get_nb_result(buffer, NULL));
    gst_buffer_add_nb_result(buffer, first);
    gst_buffer_add_nb_result(buffer, second);
    g_autoptr(GstBuffer) copy = gst_buffer_copy(buffer);
    g_autoptr(GstNbResult) latest = gst_buffer_get_nb_result(copy, NULL);
    g_assert_true(latest == second);
    g_assert_null(gst_buffer_get_nb_result(copy, "other"));
}

static void test_has_the_planes_that_are_asked_for(void)
{
    const NbResultShape shape = {48, 32, 16, TRUE, zones, 2, 1U << NB_PLANE_PROBABILITIES};
    g_autoptr(GstNbResult) result =
        make_result(&shape, (gint16[]){1, 1, 0, 1}, (float[4]){0}, NULL);
    const float probabilities[4][2] = {{0, 1}, {0.25F, 0.75F}, {1, 0}, {0.5F, 0.5F}};
    memcpy(result->part->planes[NB_PLANE_PROBABILITIES], probabilities, sizeof probabilities);

    g_autoptr(GstNbResult) bay = gst_nb_result_get_region(result, 1);
    g_assert_cmpmem(bay->part->planes[NB_PLANE_PROBABILITIES], 2 * sizeof probabilities[0],
                    probabilities[2], 2 * sizeof probabilities[0]);
    g_assert_null(bay->part->planes[NB_PLANE_ANOMALY]);
    g_assert_cmpfloat(gst_nb_result_get_coverage(bay, 0), ==, 0.5);
    nb_assert_map(bay, "ab");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_json_is_the_manuals_example);
    nb_test_add(test_regions_sum_up_to_the_frame);
    nb_test_add(test_coverage_counts_pixels);
    nb_test_add(test_numbers_are_printfs);
    nb_test_add(test_names_stay_text_in_json);
    nb_test_add(test_follows_conversion_and_scaling);
    nb_test_add(test_uneven_scaling_writes_the_grid);
    nb_test_add(test_readers_apply_the_crop);
    nb_test_add(test_follows_flips_and_crops);
    nb_test_add(test_the_latest_survives_copying);
    nb_test_add(test_a_single_field_keeps_its_height);
    nb_test_add(test_has_the_planes_that_are_asked_for);
    return nb_test_run();
}
