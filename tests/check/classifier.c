/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstNbClassifier against the element, and the probabilities in the results of both. */
#include "helpers.h"

#include "kernels/picture.h"
#include "meta/classifier.h"

#include <math.h>
#include <string.h>

static const char *model;

static GstNbClassifier *new_classifier(void)
{
    g_autoptr(GError) error = NULL;
    GstNbClassifier *classifier = gst_nb_classifier_new(model, &error);

    g_assert_no_error(error);
    g_object_set(classifier, "device", "cpu", "probabilities", TRUE, NULL);
    return classifier;
}

static GstNbResult *try_map(GstNbClassifier *classifier, const char *map, GError **error)
{
    const GstVideoInfo info = nb_test_info(map);
    g_autoptr(GstBuffer) frame = nb_test_frame(map, 0);
    gpointer data;
    gsize size;

    gst_buffer_extract_dup(frame, 0, info.size, &data, &size);
    g_autoptr(GBytes) pixels = g_bytes_new_take(data, size);

    return gst_nb_classifier_classify(classifier, pixels, info.width, info.height, 0, "GRAY8",
                                      error);
}

static void assert_labels(GstNbClassifier *classifier, const char *map, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstNbResult) result = try_map(classifier, map, &error);

    g_assert_no_error(error);
    nb_assert_map(result, expected);
}

static void assert_failure(GError **error, const char *words)
{
    g_assert_nonnull(*error);
    if (!strstr((*error)->message, words))
        g_error("no \"%s\" in: %s", words, (*error)->message);
    g_clear_error(error);
}

/* The frame's rows with `padding` bytes after each but the very last, as classifier.h has it. */
static GBytes *repack(const GstVideoInfo *info, const guint8 *frame, int padding, int *stride)
{
    GByteArray *bytes = g_byte_array_new();
    guint end = 0;

    *stride = GST_ROUND_UP_2(info->width) * GST_VIDEO_INFO_COMP_PSTRIDE(info, 0) + padding;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        const gboolean halved = GST_VIDEO_INFO_N_PLANES(info) == 3 && info->finfo->w_sub[plane];
        const int c = GST_VIDEO_INFO_N_PLANES(info) == 1 && info->finfo->w_sub[1] ? 1 : (int)plane;
        const int length =
            GST_VIDEO_INFO_COMP_WIDTH(info, c) * GST_VIDEO_INFO_COMP_PSTRIDE(info, c);

        for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(info, plane); y++) {
            const guint start = bytes->len;

            g_byte_array_set_size(bytes, start + (*stride >> halved));
            memcpy(bytes->data + start,
                   frame + info->offset[plane] + (gsize)y * info->stride[plane], length);
            end = start + length;
        }
    }
    GBytes *exact = g_bytes_new(bytes->data, end);

    g_byte_array_unref(bytes);
    return exact;
}

static void every_format_and_stride_gives_the_elements_bits(void)
{
    g_autoptr(GstNbClassifier) classifier = new_classifier();
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (NbFormat format = 0; format < NB_N_FORMATS; format++) {
        g_autoptr(GstHarness) harness =
            nb_test_harness("nbclassify model=%s device=cpu probabilities=true", model);
        const char *name = nb_format_name(format);
        GstVideoInfo info;

        /* GStreamer's default matrix changes with the height. */
        gst_video_info_set_format(&info, gst_video_format_from_string(name), 53,
                                  format % 2 ? 37 : 601);
        guint8 *frame = g_malloc(info.size);

        for (gsize i = 0; i < info.size; i++)
            frame[i] = g_rand_int_range(rand, 0, 180);
        nb_test_set_info(harness, &info);
        g_autoptr(GstBuffer) buffer =
            gst_harness_push_and_pull(harness, gst_buffer_new_wrapped(frame, info.size));
        g_autoptr(GstNbResult) expected = gst_buffer_get_nb_result(buffer, NULL);
        g_autoptr(GBytes) wanted = gst_nb_result_get_tile_probability_bytes(expected);

        for (int padding = 0; padding <= 12; padding += 12) {
            g_autoptr(GError) error = NULL;
            int stride;
            g_autoptr(GBytes) pixels = repack(&info, frame, padding, &stride);
            g_autoptr(GBytes) cut = g_bytes_new_from_bytes(pixels, 0, g_bytes_get_size(pixels) - 1);

            g_assert_null(gst_nb_classifier_classify(classifier, cut, info.width, info.height,
                                                     stride, name, &error));
            assert_failure(&error, "too short");
            g_autoptr(GstNbResult) result = gst_nb_classifier_classify(
                classifier, pixels, info.width, info.height, stride, name, &error);

            g_assert_no_error(error);
            g_autoptr(GBytes) got = gst_nb_result_get_tile_probability_bytes(result);

            g_assert_true(g_bytes_equal(got, wanted));
        }
    }
}

static void a_wrong_picture_is_an_error_that_names_the_cause(void)
{
    static const struct {
        int width, height, stride;
        const char *format, *words;
    } cases[] = {
        {16, 16, 48, "CMYK", "\"CMYK\" is not one of"},
        {16, 16, 48, "AYUV", "BGRx"},
        {16, 16, 47, "RGB", "48 bytes"},
        {16, 16, -48, "RGB", "stride is -48"},
        {16, 16, G_MAXINT, "RGB", "too short"},
        {16, 0, 48, "RGB", "no pixels"},
        {G_MAXINT, 16, 0, "RGB", "limit"},
    };
    g_autoptr(GstNbClassifier) classifier = new_classifier();
    g_autoptr(GBytes) pixels = g_bytes_new_take(g_malloc0(768), 768);
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_null(gst_nb_classifier_classify(classifier, pixels, cases[i].width,
                                                 cases[i].height, cases[i].stride, cases[i].format,
                                                 &error));
        g_assert_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);
        assert_failure(&error, cases[i].words);
    }
    assert_labels(classifier, "ab/ca", "ab/ca");
}

static void a_missing_model_is_an_error(void)
{
    GError *error = NULL;

    g_assert_null(gst_nb_classifier_new("nowhere.nbm", &error));
    assert_failure(&error, "nowhere.nbm");
    g_assert_null(gst_nb_classifier_new("", &error));
    assert_failure(&error, "empty");
}

static void a_refused_property_fails_one_call_and_keeps_its_value(void)
{
    static const char *const cases[][3] = {
        {"zones", "nowhere.csv", "nowhere.csv"},
        {"tile-size", "12", "multiple of 8"},
        {"colorimetry", "vivid", "vivid"},
        {"inference-region", "roi-list", "use zones"},
    };
    g_autoptr(GstNbClassifier) classifier = new_classifier();
    GError *error = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        gst_util_set_object_arg(G_OBJECT(classifier), cases[i][0], cases[i][1]);
        g_assert_null(try_map(classifier, "ab", &error));
        assert_failure(&error, cases[i][2]);
        assert_labels(classifier, "ab", "ab");
    }
    g_object_set(classifier, "device", "opencl:99", NULL);
    g_assert_null(try_map(classifier, "ab", &error));
    assert_failure(&error, "opencl:99");
}

static void properties_take_effect_between_calls(void)
{
    g_autoptr(GstNbClassifier) classifier = new_classifier();

    assert_labels(classifier, "ax", "ac");
    g_object_set(classifier, "novelty", 0.01, "n-threads", 1, "inference-interval", 2, NULL);
    assert_labels(classifier, "ax", "a?");
    assert_labels(classifier, "bb", "a?");
    assert_labels(classifier, "bb", "bb");
    assert_labels(classifier, "c/c", "c/c");
}

static void probabilities_are_attached_only_on_request(void)
{
    g_autoptr(GstNbClassifier) classifier = new_classifier();
    g_autoptr(GstNbResult) with = try_map(classifier, "cm", NULL);
    gsize n;
    const float *p = gst_nb_result_get_tile_probabilities(with, &n);

    g_assert_cmpuint(n, ==, 6);
    g_assert_cmpfloat_with_epsilon(p[2], 1, 1e-4);
    g_assert_cmpfloat(p[3], ==, gst_nb_result_get_tile_confidences(with, NULL)[1]);
    g_assert_cmpfloat_with_epsilon(p[3] + p[4], 1, 1e-4);
    g_assert_cmpfloat(p[4], >, 0.01);

    g_object_set(classifier, "probabilities", FALSE, NULL);
    g_autoptr(GstNbResult) without = try_map(classifier, "cm", NULL);

    g_assert_null(gst_nb_result_get_tile_probabilities(without, &n));
    g_assert_cmpuint(n, ==, 0);
    g_assert_null(gst_nb_result_get_tile_probability_bytes(without));
}

static void smoothed_probabilities_follow_the_frame_rate(void)
{
    g_autoptr(GstNbClassifier) classifier = new_classifier();

    g_object_set(classifier, "smoothing", 2.0, "frame-rate", 1.0, NULL);
    assert_labels(classifier, "a", "a");
    g_autoptr(GstNbResult) result = try_map(classifier, "c", NULL);
    const float *p = gst_nb_result_get_tile_probabilities(result, NULL);

    g_assert_cmpfloat_with_epsilon(p[0], exp(-0.5), 1e-4);
    g_assert_cmpfloat_with_epsilon(p[2], 1 - exp(-0.5), 1e-4);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(every_format_and_stride_gives_the_elements_bits);
    nb_test_add(a_wrong_picture_is_an_error_that_names_the_cause);
    nb_test_add(a_missing_model_is_an_error);
    nb_test_add(a_refused_property_fails_one_call_and_keeps_its_value);
    nb_test_add(properties_take_effect_between_calls);
    nb_test_add(probabilities_are_attached_only_on_request);
    nb_test_add(smoothed_probabilities_follow_the_frame_rate);
    return nb_test_run();
}
