/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Jobs within the limits that the memory cannot hold end in an error, and not in an abort. */
#include "running.h"

#include <string.h>
#include <sys/resource.h>

#define SPARE_BYTES (200 << 20)

static const char *model;

/* Pushes a black frame with only SPARE_BYTES left to the process. Takes the harness. */
static void assert_outcome(GstHarness *harness, int side, const char *complaint)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, side, side);
    nb_test_set_info(harness, &info);
    GstBuffer *frame = gst_buffer_new_wrapped(g_malloc0(info.size), info.size);

    g_autofree char *status = NULL;
    g_assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    const guint64 used = g_ascii_strtoull(strstr(status, "VmData:") + strlen("VmData:"), NULL, 10);
    struct rlimit before;
    g_assert_cmpint(getrlimit(RLIMIT_DATA, &before), ==, 0);
    const struct rlimit scarce = {used * 1024 + SPARE_BYTES, before.rlim_max};
    g_assert_cmpint(setrlimit(RLIMIT_DATA, &scarce), ==, 0);
    const GstFlowReturn flow = gst_harness_push(harness, frame);
    g_assert_cmpint(setrlimit(RLIMIT_DATA, &before), ==, 0);

    g_assert_cmpint(flow, ==, complaint ? GST_FLOW_ERROR : GST_FLOW_OK);
    nb_assert_complaint(harness->element, GST_MESSAGE_ERROR, complaint);
    gst_harness_teardown(harness);
}

static GstHarness *make_harness(const char *path, const char *rest)
{
    return nb_test_harness("nbclassify device=cpu n-threads=1 tile-size=8 model=%s %s", path, rest);
}

/* NB_MAX_CLASSES classes, whose names have this many digits. */
static const char *save_many_classes(int digits)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < NB_MAX_CLASSES; i++)
        g_string_append_printf(names, "%s%0*d", i ? "," : "", digits, i);
    return nb_test_model_file("many", NB_SCOPE_TILES, names->str);
}

/* The property for NB_MAX_REGIONS zones, each this polygon. */
static char *repeat_zone(const char *polygon)
{
    g_autoptr(GString) zones = g_string_new("name,polygon\n");
    for (int i = 0; i < NB_MAX_REGIONS; i++)
        g_string_append_printf(zones, "zone %d,%s\n", i, polygon);
    return g_strconcat("zones=", nb_test_write("zones.csv", zones->str), NULL);
}

static void test_smoothing_many_classes(void)
{
    const char *many = save_many_classes(3);
    assert_outcome(make_harness(many, "smoothing=1"), 800, NULL);
    assert_outcome(make_harness(many, "smoothing=1"), 16384,
                   "smoothing 4194304 samples of 255 classes needs 8.6");
}

static void test_overlapping_zones(void)
{
    g_autofree char *zones = repeat_zone("0 0 512 0 512 512 0 512");
    assert_outcome(make_harness(model, zones), 512, "4096 areas of a 512x512 frame");
    assert_outcome(make_harness(nb_test_model_file("whole", NB_SCOPE_WHOLE, "dark"), zones), 512,
                   "of memory that is left");
}

static void test_long_records(void)
{
    g_autofree char *source = g_strnfill(4000, 's');
    g_autofree char *rows = g_strconcat("! nbexport format=csv source=", source, NULL);
    assert_outcome(make_harness(model, rows), 512, NULL);
    assert_outcome(make_harness(model, rows), 2048, "a frame's record");

    g_autofree char *zones = repeat_zone("0 0 8 0 8 8 0 8");
    g_autofree char *coverage = g_strconcat(zones, " ! nbexport detail=summary", NULL);
    assert_outcome(make_harness(save_many_classes(500), coverage), 8, "a frame's record");
}

/* The probabilities take 67 MB, and their text up to 117 MB. */
static void test_records_of_probabilities(void)
{
    const char *many = save_many_classes(3), *rest = "probabilities=true ! nbexport detail=full";
    assert_outcome(make_harness(many, rest), 256, NULL);
    assert_outcome(make_harness(many, rest), 2048, "a frame's record");
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(test_smoothing_many_classes);
    nb_test_add(test_overlapping_zones);
    nb_test_add(test_long_records);
    nb_test_add(test_records_of_probabilities);
    return nb_test_run();
}
