/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify in whole pipelines: starting, failing, seeking, sharing and going away. */
#include "running.h"

/* Grey frames, which are 'b' to the test model. */
#define GREY "videotestsrc pattern=solid-color foreground-color=0xff787878"
#define SMALL "video/x-raw,format=I420,width=32,height=16"

static const char *model;

static void assert_pulls(NbTestPipeline *pipeline, const char *sink, const char *map)
{
    g_autoptr(GstBuffer) buffer = nb_test_pull(pipeline, sink);
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(buffer, NULL);
    nb_assert_map(result, map);
}

static void test_as_many_frames_out_as_in(void)
{
    for (guint n = 0; n < 3; n++) {
        g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
            GREY " num-buffers=%u ! " SMALL " ! nbclassify model=%s ! appsink name=out sync=false",
            n, model);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        for (guint i = 0; i < n; i++)
            assert_pulls(pipeline, "out", "bb");
        g_assert_null(nb_test_pull(pipeline, "out"));
        nb_test_play_to_end(pipeline);
    }
}

static void test_a_single_jpeg(void)
{
    g_autoptr(NbTestPipeline) writer =
        nb_test_pipeline(GREY " num-buffers=1 ! " SMALL " ! jpegenc ! filesink location=%s",
                         nb_test_path("still.jpg"));
    nb_test_play_to_end(writer);
    g_autoptr(NbTestPipeline) reader =
        nb_test_pipeline("filesrc location=%s ! jpegdec ! nbclassify model=%s ! appsink name=out",
                         nb_test_path("still.jpg"), model);
    gst_element_set_state(reader, GST_STATE_PLAYING);
    assert_pulls(reader, "out", "bb");
    g_assert_null(nb_test_pull(reader, "out"));
}

static void test_says_why_it_cannot_run(void)
{
    const char *const cases[][2] = {
        {"model=", "No model"},
        {"model=nowhere.nbm", "nowhere.nbm"},
        {"tile-size=20", "multiple of 8"},
        {"device=opencl:99", "cpu"},
        {"device=abacus", "abacus"},
        {"zones=nowhere.csv", "nowhere.csv"},
        {"zones=any.csv inference-region=roi-list", "set one of them"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NbTestPipeline) pipeline =
            nb_test_pipeline(GREY " ! nbclassify device=cpu model=%s %s%s ! fakesink", model,
                             cases[i][0], i ? "" : "\"\"");
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        nb_assert_complaint(pipeline, GST_MESSAGE_ERROR, cases[i][1]);
    }
}

static void test_bad_caps_end_in_an_error(void)
{
    const char *const cases[][2] = {{"format=GRAY8,width=40000,height=8", "32"},
                                    {"format=GRAY8,width=20000,height=20000", "20000"},
                                    {"format=GRAY8,height=8", ""}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NbTestPipeline) pipeline =
            nb_test_pipeline("appsrc name=in format=time caps=video/x-raw,framerate=0/1,%s ! "
                             "nbclassify model=%s ! fakesink",
                             cases[i][0], model);
        g_autoptr(GstBuffer) buffer = nb_test_frame("a", 0);
        GstFlowReturn flow;
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        g_signal_emit_by_name(nb_test_child(pipeline, "in"), "push-buffer", buffer, &flow);
        nb_assert_complaint(pipeline, GST_MESSAGE_ERROR, cases[i][1]);
    }
}

static void test_starts_again_after_a_missing_model(void)
{
    g_autoptr(NbTestPipeline) pipeline =
        nb_test_pipeline(GREY " num-buffers=2 ! nbclassify name=it model=nowhere.nbm ! fakesink");
    g_assert_cmpint(gst_element_set_state(pipeline, GST_STATE_PLAYING), ==,
                    GST_STATE_CHANGE_FAILURE);
    nb_assert_complaint(pipeline, GST_MESSAGE_ERROR, "nowhere.nbm");
    for (guint run = 0; run < 2; run++) {
        gst_element_set_state(pipeline, GST_STATE_NULL);
        gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
        g_object_set(nb_test_child(pipeline, "it"), "model", model, NULL);
        nb_test_play_to_end(pipeline);
        gst_element_set_state(pipeline, GST_STATE_NULL);
        g_autoptr(GstStructure) stats = NULL;
        g_object_get(nb_test_child(pipeline, "it"), "stats", &stats, NULL);
        g_assert_cmpuint(nb_test_get_count(stats, "frames"), ==, 2);
    }
}

static void test_two_branches_of_a_tee_share_the_pixels(void)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        GREY " num-buffers=1 ! " SMALL " ! tee name=t "
             "t. ! queue ! nbclassify model=%s result-id=fine ! appsink name=one "
             "t. ! queue ! nbclassify model=%s result-id=coarse tile-size=32 ! appsink name=two",
        model, model);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstBuffer) one = nb_test_pull(pipeline, "one"), two = nb_test_pull(pipeline, "two");
    g_assert_true(gst_buffer_peek_memory(one, 0) == gst_buffer_peek_memory(two, 0));
    g_autoptr(GstNbResult) fine = gst_buffer_get_nb_result(one, "fine"),
                           coarse = gst_buffer_get_nb_result(two, "coarse");
    nb_assert_map(fine, "bb");
    nb_assert_map(coarse, "b");
    g_assert_null(gst_buffer_get_nb_result(one, "coarse"));
}

/* Each ten seconds of the stream have a shade of their own. */
static GstPadProbeReturn shade_by_time(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    const guint number = GST_BUFFER_PTS(info->data) / NB_TEST_FRAME_TIME;
    gst_buffer_unref(info->data);
    info->data = nb_test_frame((const char *[]){"aa", "bb", "cc"}[number / 100 % 3], number);
    return GST_PAD_PROBE_OK;
}

static void seek(NbTestPipeline *pipeline, GstClockTime time)
{
    g_assert_true(
        gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, (gint64)time));
}

static void test_no_result_from_before_a_seek(void)
{
    g_autoptr(NbTestPipeline) pipeline =
        nb_test_pipeline("videotestsrc name=in ! " SMALL
                         ",framerate=10/1 ! queue ! nbclassify model=%s device=cpu smoothing=100 "
                         "inference-interval=3 ! queue max-size-buffers=5 ! appsink name=out "
                         "sync=false max-buffers=1",
                         model);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(nb_test_child(pipeline, "in"), "src");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, shade_by_time, NULL, NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    assert_pulls(pipeline, "out", "aa");
    for (guint i = 1; i <= 100; i++) {
        seek(pipeline, i * 10 * GST_SECOND);
        assert_pulls(pipeline, "out", (const char *[]){"aa", "bb", "cc"}[i % 3]);
    }

    g_assert_true(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, GST_SECOND));
    for (GstBuffer *buffer; (buffer = nb_test_pull(pipeline, "out"));)
        gst_buffer_unref(buffer);
    g_assert_true(gst_element_seek(pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                   GST_SEEK_TYPE_SET, 20 * GST_SECOND, GST_SEEK_TYPE_SET,
                                   21 * GST_SECOND));
    assert_pulls(pipeline, "out", "cc");
}

static void test_answers_the_latency_query(void)
{
    g_autoptr(GstHarness) harness = nb_test_harness("nbclassify model=%s", model);
    gst_harness_set_upstream_latency(harness, 40 * GST_MSECOND);
    g_assert_cmpuint(gst_harness_query_latency(harness), ==, 40 * GST_MSECOND);
}

#define BACKLOG 600

/* A minute of frames is waiting, and no sink sends QoS. Returns how many reuse a result. */
static guint work_off_backlog(GstClockTime upstream_latency, guint n_frames)
{
    g_autoptr(GstHarness) harness =
        nb_test_harness("nbclassify model=%s device=cpu tile-size=8", model);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, 2048, 2048);
    nb_test_set_info(harness, &info);
    gst_harness_set_upstream_latency(harness, upstream_latency);
    gst_harness_set_time(harness, BACKLOG * NB_TEST_FRAME_TIME);
    g_autoptr(GstBuffer) frame = gst_buffer_new_wrapped(g_malloc0(info.size), info.size);
    guint reused = 0;
    for (guint i = 0; i < n_frames; i++) {
        GST_BUFFER_PTS(frame) = i * NB_TEST_FRAME_TIME;
        g_autoptr(GstNbResult) result = nb_test_classify_buffer(harness, gst_buffer_copy(frame));
        reused += gst_nb_result_is_reused(result);
        if (i >= BACKLOG)
            g_assert_false(gst_nb_result_is_reused(result));
    }
    return reused;
}

static void test_a_live_backlog_drains_on_reused_results(void)
{
    g_assert_cmpuint(work_off_backlog(0, BACKLOG + 2), >, BACKLOG / 4);
}

static void test_upstream_latency_is_no_backlog(void)
{
    g_assert_cmpuint(work_off_backlog(BACKLOG * NB_TEST_FRAME_TIME, 10), ==, 0);
}

static void assert_flows_beside_a_blocked_stream(const char *devices)
{
    g_autoptr(NbTestPipeline) blocked = nb_test_pipeline(
        GREY " ! " SMALL
             " ! nbclassify model=%s device=%s ! appsink name=out sync=false max-buffers=1",
        model, devices);
    g_assert_true(gst_element_set_state(blocked, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE);
    assert_pulls(blocked, "out", "bb");
    g_autoptr(NbTestPipeline) other = nb_test_pipeline(
        GREY " num-buffers=100 ! nbclassify model=%s device=%s split=fixed ! fakesink", model,
        devices);
    nb_test_play_to_end(other);
    assert_pulls(blocked, "out", "bb");
}

static void test_a_blocked_sink_holds_up_no_other_stream(void)
{
    assert_flows_beside_a_blocked_stream("cpu");
    if (nb_test_needs_opencl())
        assert_flows_beside_a_blocked_stream("cpu,opencl:0");
}

static void test_pipelines_come_and_go_beside_a_running_one(void)
{
    /* GStreamer keeps a few idle threads of its own for a while. */
    enum {
        SPARE_THREADS = 4
    };
    g_autoptr(NbTestPipeline) running = nb_test_pipeline(
        GREY " ! " SMALL " ! nbclassify model=%s ! appsink name=out sync=false max-buffers=20",
        model);
    gst_element_set_state(running, GST_STATE_PLAYING);
    guint threads = 0, files = 0;
    for (guint i = 0; i < 200; i++) {
        NbTestPipeline *passing = nb_test_pipeline(
            GREY " num-buffers=3 ! nbclassify model=%s n-threads=3 ! nbexport ! fakesink", model);
        nb_test_play_to_end(passing);
        nb_test_pipeline_free(passing);
        assert_pulls(running, "out", "bb");
        if (i == 20) {
            threads = nb_test_count_entries("/proc/self/task");
            files = nb_test_count_entries("/proc/self/fd");
        }
    }
    g_assert_cmpuint(nb_test_count_entries("/proc/self/task"), <=, threads + SPARE_THREADS);
    g_assert_cmpuint(nb_test_count_entries("/proc/self/fd"), <=, files);
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    model = nb_test_model_file("shades", NB_SCOPE_TILES, "dark,grey,bright");
    nb_test_add(test_as_many_frames_out_as_in);
    nb_test_add(test_a_single_jpeg);
    nb_test_add(test_says_why_it_cannot_run);
    nb_test_add(test_bad_caps_end_in_an_error);
    nb_test_add(test_starts_again_after_a_missing_model);
    nb_test_add(test_two_branches_of_a_tee_share_the_pixels);
    nb_test_add(test_no_result_from_before_a_seek);
    nb_test_add(test_answers_the_latency_query);
    nb_test_add(test_a_live_backlog_drains_on_reused_results);
    nb_test_add(test_a_blocked_sink_holds_up_no_other_stream);
    nb_test_add(test_pipelines_come_and_go_beside_a_running_one);
    nb_test_add(test_upstream_latency_is_no_backlog);
    return nb_test_run();
}
