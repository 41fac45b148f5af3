/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results on their way into a composed picture, and to another process. */
#include "running.h"

#include "meta/private.h"

#include <fcntl.h>
#include <gst/allocators/allocators.h>

static const char *model;

static GstBuffer *classify(const char *properties)
{
    g_autoptr(GstHarness) harness =
        nb_test_harness("nbclassify name=first device=cpu model=%s %s", model, properties);
    nb_test_set_map(harness, "abx/cba");
    return gst_harness_push_and_pull(harness, nb_test_frame("abx/cba", 3));
}

static void assert_same(const GstNbResult *a, const GstNbResult *b)
{
    g_autofree char *first = gst_nb_result_to_json(a, GST_NB_DETAIL_FULL, NULL);
    g_autofree char *second = gst_nb_result_to_json(b, GST_NB_DETAIL_FULL, NULL);
    g_assert_cmpstr(first, ==, second);
}

static GstNbResult *read_bytes(const GVariantType *type, gconstpointer data, gsize size)
{
    g_autoptr(GVariant) variant =
        g_variant_ref_sink(g_variant_new_from_data(type, data, size, FALSE, NULL, NULL));
    return nb_result_from_variant(variant);
}

static void test_a_result_is_read_back_whole_or_refused(void)
{
    g_autofree char *zones = g_strconcat(
        "zones=",
        nb_test_write("z.csv",
                      "name,x,y,width,height,polygon\nA,0,0,48,20,\nB,,,,,0 0 48 0 0 32\n"),
        NULL);
    const char *settings[] = {"probabilities=true", zones, "inference-region=roi-list"};
    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(GstBuffer) buffer = classify(settings[i]);
        g_autoptr(GstNbResult) sent = gst_buffer_get_nb_result(buffer, NULL);
        g_autoptr(GVariant) variant = g_variant_ref_sink(nb_result_to_variant(sent));
        const gsize size = g_variant_get_size(variant);
        g_autofree guint8 *bytes = g_memdup2(g_variant_get_data(variant), size);
        g_autoptr(GstNbResult) received = read_bytes(g_variant_get_type(variant), bytes, size);
        assert_same(sent, received);

        guint n_refused = 0;
        for (gsize bit = 0; bit < 8 * size; bit++) {
            bytes[bit / 8] ^= 1 << bit % 8;
            g_autoptr(GstNbResult) damaged = read_bytes(g_variant_get_type(variant), bytes, size);
            if (damaged)
                g_free(gst_nb_result_to_json(damaged, GST_NB_DETAIL_FULL, NULL));
            n_refused += !damaged;
            bytes[bit / 8] ^= 1 << bit % 8;
        }
        g_assert_cmpuint(n_refused, >, 0);
    }
}

static void test_the_metadata_is_serialized_with_its_place(void)
{
#if GST_CHECK_VERSION(1, 24, 0)
    g_autoptr(GstBuffer) sent =
        classify("! videoscale ! capsfilter caps=video/x-raw,width=96,height=64");
    g_autoptr(GstBuffer) received = gst_buffer_new();
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_assert_true(
        gst_meta_serialize_simple(gst_buffer_get_meta(sent, GST_NB_META_API_TYPE), bytes));
    g_assert_nonnull(gst_meta_deserialize(received, bytes->data, bytes->len, &(guint32){0}));
    g_autoptr(GstNbResult) before = gst_buffer_get_nb_result(sent, NULL);
    g_autoptr(GstNbResult) after = gst_buffer_get_nb_result(received, "first");
    assert_same(before, after);
    g_assert_cmpint(gst_nb_result_get_label_at(after, 40, 10), ==, 1);
#else
    g_test_skip("GStreamer serializes metadata from 1.24 on");
#endif
}

static void test_a_result_passes_unixfdsink(void)
{
    if (!gst_registry_check_feature_version(gst_registry_get(), "unixfdsink", 1, 26, 0)) {
        g_test_skip("unixfdsink can wait for its reader from GStreamer 1.26 on");
        return;
    }
    const char *path = nb_test_path("socket");
    g_autoptr(GstHarness) sender =
        nb_test_harness("nbclassify device=cpu model=%s ! unixfdsink socket-path=%s sync=false "
                        "wait-for-connection=true",
                        model, path);
    g_autoptr(NbTestPipeline) receiver =
        nb_test_pipeline("unixfdsrc socket-path=%s ! appsink name=out sync=false", path);
    gst_element_set_state(receiver, GST_STATE_PLAYING);

    g_autoptr(GstBuffer) pixels = nb_test_frame("abc", 0);
    g_autoptr(GstAllocator) allocator = gst_fd_allocator_new();
    g_autofree char *bytes = NULL;
    gsize size;
    gst_buffer_extract_dup(pixels, 0, gst_buffer_get_size(pixels), (gpointer *)&bytes, &size);
    g_assert_true(g_file_set_contents(nb_test_path("frame"), bytes, (gssize)size, NULL));
    GstBuffer *frame = gst_buffer_new();
    gst_buffer_append_memory(
        frame, gst_fd_allocator_alloc(allocator, open(nb_test_path("frame"), O_RDWR | O_CLOEXEC),
                                      size, 0));
    nb_test_set_map(sender, "abc");
    g_assert_cmpint(gst_harness_push(sender, frame), ==, GST_FLOW_OK);

    g_autoptr(GstBuffer) received = nb_test_pull(receiver, "out");
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(received, NULL);
    nb_assert_map(result, "abc");
}

static void test_no_camera_speaks_for_a_composed_picture(void)
{
#define CAMERA                                                                                     \
    "videotestsrc num-buffers=1 pattern=%s ! video/x-raw,format=I420,width=32,height=32 ! "        \
    "nbclassify device=cpu name=%s model=%s ! mix. "
    g_autoptr(NbTestPipeline) pipeline =
        nb_test_pipeline(CAMERA CAMERA "compositor name=mix sink_1::xpos=32 ! appsink name=out",
                         "black", "left", model, "white", "right", model);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstBuffer) buffer = nb_test_pull(pipeline, "out");
    g_assert_null(gst_buffer_get_nb_result(buffer, NULL));
#if GST_CHECK_VERSION(1, 28, 0)
    g_autoptr(GstNbResult) left = gst_buffer_get_nb_result(buffer, "left");
    g_autoptr(GstNbResult) right = gst_buffer_get_nb_result(buffer, "right");
    g_assert_cmpint(gst_nb_result_get_label_at(left, 8, 8), ==, 0);
    g_assert_cmpint(gst_nb_result_get_label_at(right, 8, 8), ==, GST_NB_LABEL_SKIPPED);
    g_assert_cmpint(gst_nb_result_get_label_at(right, 40, 8), ==, 2);
#endif
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(test_a_result_is_read_back_whole_or_refused);
    nb_test_add(test_the_metadata_is_serialized_with_its_place);
    nb_test_add(test_a_result_passes_unixfdsink);
    nb_test_add(test_no_camera_speaks_for_a_composed_picture);
    return nb_test_run();
}
