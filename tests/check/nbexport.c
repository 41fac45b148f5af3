/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbexport: records, the CSV header, and which frames get a record. */
#include "running.h"

#include "meta/private.h"
#include "video/events.h"

#include <string.h>

#define SAMPLE_HEADER "source,frame,pts,region,x,y,width,height,label,confidence\n"
#define SUMMARY_HEADER "source,frame,pts,region,label,confidence,"

static GstHarness *make_harness(const char *line, const char *map)
{
    GstHarness *harness = nb_test_harness("%s", line);
    nb_test_set_map(harness, map);
    return harness;
}

/* All that has come out, with a bar after each buffer. */
static char *pull_text(GstHarness *harness)
{
    GString *text = g_string_new(NULL);
    for (GstBuffer *buffer; (buffer = gst_harness_try_pull(harness)); gst_buffer_unref(buffer)) {
        GstMapInfo map;
        g_assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
        g_string_append_c(g_string_append_len(text, (char *)map.data, (gssize)map.size), '|');
        gst_buffer_unmap(buffer, &map);
    }
    return g_string_free(text, FALSE);
}

static char *export(GstHarness *harness, const char *map, guint number)
{
    GstBuffer *buffer = nb_test_labelled_frame(map, number);
    g_assert_cmpint(gst_harness_push(harness, buffer), ==, GST_FLOW_OK);
    return pull_text(harness);
}

static void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static const GstStructure *get_caps_fields(GstHarness *harness)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    return gst_caps_get_structure(caps, 0);
}

static void test_a_line_of_json_a_frame(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport source=yard.avi", "a?");
    assert_text(export(harness, "a?", 12),
                "{\"source\":\"yard.avi\",\"frame\":12,\"pts\":1.2,\"width\":32,\"height\":16,"
                "\"model\":\"yard\",\"reused\":false,\"classes\":[\"grass\",\"road\",\"sky\"],"
                "\"label\":\"grass\",\"confidence\":0.75,\"coverage\":{\"grass\":0.5,\"road\":0,"
                "\"sky\":0,\"unknown\":0.5},\"untypical\":0,\"unfamiliar\":false,\"tiles\":{"
                "\"size\":16,\"columns\":2,"
                "\"rows\":1,\"labels\":[0,-1]}}\n|");
    g_assert_true(gst_structure_has_name(get_caps_fields(harness), "application/x-ndjson"));
}

static void test_a_row_for_each_examined_sample(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport format=csv", "a./?c");
    assert_text(export(harness, "a./?c", 1),
                SAMPLE_HEADER "|,1,0.1,,0,0,16,16,grass,0.75\n"
                              ",1,0.1,,0,16,16,16,unknown,0.75\n,1,0.1,,16,16,16,16,sky,0.75\n|");
    const GValue *headers = gst_structure_get_value(get_caps_fields(harness), "streamheader");
    GstBuffer *header = gst_value_get_buffer(gst_value_array_get_value(headers, 0));
    g_assert_cmpint(gst_buffer_memcmp(header, 0, SAMPLE_HEADER, strlen(SAMPLE_HEADER)), ==, 0);
    g_assert_true(gst_structure_has_name(get_caps_fields(harness), "text/csv"));
}

static void test_rows_follow_scaling(void)
{
    g_autoptr(GstHarness) harness = make_harness(
        "videoscale add-borders=false ! video/x-raw,width=16,height=32 ! nbexport format=csv",
        "ab");
    assert_text(export(harness, "ab", 0),
                SAMPLE_HEADER "|,0,0,,0,0,8,32,grass,0.75\n,0,0,,8,0,8,32,road,0.75\n|");
}

static void test_rows_follow_a_turn(void)
{
#if GST_CHECK_VERSION(1, 28, 0)
    g_autoptr(GstHarness) harness =
        make_harness("videoflip video-direction=90l ! nbexport format=csv", "ab");
    assert_text(export(harness, "ab", 0),
                SAMPLE_HEADER "|,0,0,,0,16,16,16,grass,0.75\n,0,0,,0,0,16,16,road,0.75\n|");
#else
    g_test_skip("GStreamer tells of flips from 1.28 on");
#endif
}

static void test_one_header_for_many_sources_and_sizes(void)
{
    g_autoptr(GstHarness) harness =
        make_harness("nbexport format=csv detail=summary emit=changes", "bb");
    gst_harness_push_event(harness, nb_source_event_new("a.jpg", 0));
    assert_text(export(harness, "bb", 0),
                SUMMARY_HEADER "grass,road,sky,unknown\n|a.jpg,0,0,,road,0.75,0,1,0,0\n|");
    nb_test_set_map(harness, "bbb?");
    gst_harness_push_event(harness, nb_source_event_new("b.jpg", 0));
    assert_text(export(harness, "bbb?", 0), "b.jpg,0,0,,road,0.75,0,0.75,0,0.25\n|");
}

static char *classify(GstHarness *harness, const char *map, guint number)
{
    g_assert_cmpint(gst_harness_push(harness, nb_test_frame(map, number)), ==, GST_FLOW_OK);
    return pull_text(harness);
}

static GstHarness *make_classifying(const char *classes, const char *classifier,
                                    const char *exporter)
{
    g_autofree char *line =
        g_strdup_printf("nbclassify device=cpu model=%s %s ! nbexport %s",
                        nb_test_model_file("model", NB_SCOPE_TILES, classes), classifier, exporter);
    return make_harness(line, "ab");
}

static void test_names_stay_text_in_a_spreadsheet(void)
{
    g_autofree char *zones = g_strconcat(
        "zones=",
        nb_test_write("zones.csv",
                      "name,x,y,width,height\n\"@bay, 1\",0,0,16,16\n+2+2,16,0,16,16\n"),
        NULL);
    g_autoptr(GstHarness) harness =
        make_classifying("=1+1,\"q\"", zones, "format=csv detail=summary source=-x.avi");
    assert_text(
        classify(harness, "ab", 0), SUMMARY_HEADER
        "'=1+1,\"\"\"q\"\"\",unknown\n|"
        "'-x.avi,0,0,\"'@bay, 1\",'=1+1,1,1,0,0\n'-x.avi,0,0,'+2+2,\"\"\"q\"\"\",1,0,1,0\n|");
}

static void test_other_classes_bring_another_header(void)
{
    g_autoptr(GstHarness) harness = make_classifying("dark,grey", "", "format=csv detail=summary");
    g_free(classify(harness, "aa", 0));
    nb_test_set(harness, "nbclassify", "model",
                nb_test_model_file("next", NB_SCOPE_TILES, "night"));
    assert_text(classify(harness, "aa", 1),
                SUMMARY_HEADER "night,unknown\n|,1,0.1,,night,1,1,0\n|");
}

static void test_a_record_also_where_nothing_is_recognised(void)
{
    g_autoptr(GstHarness) unsure =
        make_classifying("dark,grey", "threshold=0.9", "format=csv detail=summary");
    g_free(classify(unsure, "mm", 0));
    assert_text(classify(unsure, "mm", 1), ",1,0.1,,unknown,0.69,0,0,1\n|");
    g_autoptr(GstHarness) empty =
        make_classifying("dark,grey", "inference-region=roi-list", "format=csv detail=summary");
    g_free(classify(empty, "ab", 0));
    assert_text(classify(empty, "ab", 1), ",1,0.1,,unknown,0,0,0,0\n|");
}

static guint count_gaps(GstHarness *harness)
{
    guint gaps = 0;
    for (GstEvent *event; (event = gst_harness_try_pull_event(harness)); gst_event_unref(event))
        gaps += GST_EVENT_TYPE(event) == GST_EVENT_GAP;
    return gaps;
}

static void test_changes_and_heartbeat(void)
{
    const char labels[] = "aabbbbbbba", expected[] = "x.x..x..xx";
    g_autoptr(GstHarness) harness = make_harness("nbexport emit=changes heartbeat=0.3", "a");
    for (guint i = 0; labels[i]; i++) {
        g_autofree char *text = export(harness, (char[]){labels[i], 0}, i);
        g_assert_cmpint(*text != 0, ==, expected[i] == 'x');
    }
    g_assert_cmpuint(count_gaps(harness), ==, 5);
}

static void test_the_heartbeat_goes_on_through_frames_with_no_time(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport emit=changes heartbeat=0.3", "a");
    for (guint i = 0; i < 7; i++) {
        g_autoptr(GstNbResult) result = nb_test_result("a", i);
        GstBuffer *frame = nb_test_frame("a", i);
        if (i % 2)
            GST_BUFFER_PTS(frame) = result->stamp.pts = GST_CLOCK_TIME_NONE;
        gst_buffer_add_nb_result(frame, result);
        gst_harness_push(harness, frame);
        g_assert_cmpuint(gst_harness_buffers_received(harness), ==, 1 + i / 3);
    }
}

static void test_a_change_in_one_region_counts(void)
{
    g_autofree char *zones = g_strconcat(
        "zones=", nb_test_write("zones.csv", "x,y,width,height\n0,0,16,16\n16,0,8,8\n"), NULL);
    g_autoptr(GstHarness) harness = make_classifying("dark,grey", zones, "emit=changes");
    g_free(classify(harness, "aa", 0));
    assert_text(classify(harness, "aa", 1), "");
    g_autofree char *text = classify(harness, "ab", 2);
    g_assert_true(g_str_has_prefix(text, "{\"frame\":2,"));
}

static void test_the_header_comes_without_frames_and_after_a_flush(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport format=csv", "a");
    gst_harness_push_event(harness, gst_event_new_eos());
    assert_text(pull_text(harness), SAMPLE_HEADER "|");
    nb_test_flush(harness);
    assert_text(export(harness, "a", 0), SAMPLE_HEADER "|,0,0,,0,0,16,16,grass,0.75\n|");
}

static void test_warns_once_of_a_wrong_result_id(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport result-id=tset", "a");
    assert_text(export(harness, "a", 0), "");
    assert_text(export(harness, "a", 1), "");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, "result-id");
    nb_assert_complaint(harness->element, GST_MESSAGE_WARNING, NULL);
    g_assert_cmpuint(count_gaps(harness), ==, 2);
}

static void test_a_full_disk_is_an_error(void)
{
    g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
        "videotestsrc ! nbclassify model=%s ! nbexport ! filesink location=/dev/full",
        nb_test_model_file("model", NB_SCOPE_TILES, "dark"));
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    nb_assert_complaint(pipeline, GST_MESSAGE_ERROR, "");
}

static void test_a_source_with_no_frames_gives_the_header(void)
{
    g_autoptr(NbTestPipeline) pipeline =
        nb_test_pipeline("videotestsrc num-buffers=0 ! nbexport format=csv ! appsink name=out");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstBuffer) header = nb_test_pull(pipeline, "out");
    g_assert_nonnull(header);
    g_assert_true(GST_BUFFER_FLAG_IS_SET(header, GST_BUFFER_FLAG_HEADER));
    g_assert_null(nb_test_pull(pipeline, "out"));
}

/* The harness keeps events until they are pulled, as appsink does until its next sample. */
static void test_stops_sending_gaps_that_pile_up(void)
{
    g_autoptr(GstHarness) harness = make_harness("nbexport emit=changes", "a");
    for (guint i = 0; i < 1500; i++)
        g_free(export(harness, "a", i));
    g_assert_cmpuint(count_gaps(harness), ==, 1000);
    assert_text(export(harness, "a", 1500), "");
    g_assert_cmpuint(count_gaps(harness), ==, 1);
}

static void set_state(GstElement *pipeline, GstState state)
{
    gst_element_set_state(pipeline, state);
    g_assert_cmpint(gst_element_get_state(pipeline, NULL, NULL, 60 * GST_SECOND), ==,
                    GST_STATE_CHANGE_SUCCESS);
}

static GstPadProbeReturn drop_time(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    GST_BUFFER_PTS(info->data) = GST_CLOCK_TIME_NONE;
    return GST_PAD_PROBE_OK;
}

static void test_plays_on_after_a_pause_in_a_quiet_stream(void)
{
    for (int has_times = 0; has_times < 2; has_times++) {
        g_autoptr(NbTestPipeline) pipeline = nb_test_pipeline(
            "videotestsrc name=in pattern=black ! video/x-raw,width=16,height=16 ! "
            "nbclassify device=cpu model=%s ! tee name=t ! queue max-size-buffers=2 ! "
            "appsink name=video sync=false max-buffers=1 "
            "t. ! queue ! nbexport emit=changes ! appsink sync=false",
            nb_test_model_file("model", NB_SCOPE_TILES, "dark"));
        if (!has_times)
            gst_pad_add_probe(nb_test_child(pipeline, "in")->srcpads->data,
                              GST_PAD_PROBE_TYPE_BUFFER, drop_time, NULL, NULL);
        set_state(pipeline, GST_STATE_PLAYING);
        for (guint i = 1; i <= 1600; i++) {
            gst_buffer_unref(nb_test_pull(pipeline, "video"));
            if (i == 1500) {
                set_state(pipeline, GST_STATE_PAUSED);
                set_state(pipeline, GST_STATE_PLAYING);
            }
        }
    }
}

int main(int argc, char **argv)
{
    nb_test_init(&argc, &argv);
    nb_test_add(test_a_line_of_json_a_frame);
    nb_test_add(test_a_row_for_each_examined_sample);
    nb_test_add(test_rows_follow_scaling);
    nb_test_add(test_rows_follow_a_turn);
    nb_test_add(test_one_header_for_many_sources_and_sizes);
    nb_test_add(test_names_stay_text_in_a_spreadsheet);
    nb_test_add(test_other_classes_bring_another_header);
    nb_test_add(test_a_record_also_where_nothing_is_recognised);
    nb_test_add(test_changes_and_heartbeat);
    nb_test_add(test_the_heartbeat_goes_on_through_frames_with_no_time);
    nb_test_add(test_a_change_in_one_region_counts);
    nb_test_add(test_the_header_comes_without_frames_and_after_a_flush);
    nb_test_add(test_warns_once_of_a_wrong_result_id);
    nb_test_add(test_a_full_disk_is_an_error);
    nb_test_add(test_a_source_with_no_frames_gives_the_header);
    nb_test_add(test_stops_sending_gaps_that_pile_up);
    nb_test_add(test_plays_on_after_a_pause_in_a_quiet_stream);
    return nb_test_run();
}
