/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Driving harnesses and pipelines, and hearing what they say. */
#include "running.h"

#include "compute/devices.h"

#include <string.h>

/* Only so that a hang ends; no test depends on how long anything takes. */
#define PATIENCE (120 * GST_SECOND)

GstNbResult *nb_test_classify_buffer(GstHarness *harness, GstBuffer *buffer)
{
    g_assert_cmpint(gst_harness_push(harness, buffer), ==, GST_FLOW_OK);
    g_autoptr(GstBuffer) out = gst_harness_try_pull(harness);
    g_assert_nonnull(out);
    return gst_buffer_get_nb_result(out, NULL);
}

GstNbResult *nb_test_classify(GstHarness *harness, const char *map, guint number)
{
    const GstVideoInfo info = nb_test_info(map);
    g_autoptr(GstCaps) wanted = gst_video_info_to_caps(&info);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->srcpad);
    if (!caps || !gst_caps_is_equal(caps, wanted))
        nb_test_set_info(harness, &info);
    return nb_test_classify_buffer(harness, nb_test_frame(map, number));
}

void nb_test_set(GstHarness *harness, const char *factory, const char *name, const char *value)
{
    g_autoptr(GstElement) element = gst_harness_find_element(harness, factory);
    gst_util_set_object_arg(G_OBJECT(element), name, value);
}

GstStructure *nb_test_get_stats(GstHarness *harness)
{
    GstStructure *stats;
    gst_harness_get(harness, "nbclassify", "stats", &stats, NULL);
    return stats;
}

guint64 nb_test_get_count(const GstStructure *stats, const char *field)
{
    guint64 count = 0;
    g_assert_true(gst_structure_get_uint64(stats, field, &count));
    return count;
}

void nb_test_flush(GstHarness *harness)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    g_assert_true(gst_harness_push_event(harness, gst_event_new_flush_start()));
    g_assert_true(gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE)));
    g_assert_true(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
}

static char *get_complaint(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    if (!message || GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS)
        return NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    else
        gst_message_parse_warning(message, &error, NULL);
    return g_strdup(error->message);
}

void nb_assert_complaint(GstElement *element, GstMessageType type, const char *text)
{
    const GstClockTime wait = text && GST_IS_PIPELINE(element) ? PATIENCE : 0;
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(element), wait, type);
    g_autofree char *complaint = get_complaint(message);
    if (!text || !complaint || !strstr(complaint, text))
        g_assert_cmpstr(complaint, ==, text);
}

NbTestPipeline *nb_test_pipeline(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GError) error = NULL;
    GstElement *pipeline = gst_parse_launch(line, &error);
    g_assert_no_error(error);
    return gst_object_ref_sink(pipeline);
}

void nb_test_pipeline_free(NbTestPipeline *pipeline)
{
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_bus_set_flushing(GST_ELEMENT_BUS(pipeline), TRUE);
    gst_object_unref(pipeline);
}

GstElement *nb_test_child(NbTestPipeline *pipeline, const char *name)
{
    GstElement *child = gst_bin_get_by_name(GST_BIN(pipeline), name);
    g_assert_nonnull(child);
    gst_object_unref(child);
    return child;
}

void nb_test_play_to_end(NbTestPipeline *pipeline)
{
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                                               GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    g_autofree char *complaint = get_complaint(message);
    g_assert_nonnull(message);
    g_assert_cmpstr(complaint, ==, NULL);
}

GstBuffer *nb_test_pull(NbTestPipeline *pipeline, const char *sink)
{
    g_autoptr(GstSample) sample = NULL;
    g_signal_emit_by_name(nb_test_child(pipeline, sink), "try-pull-sample", PATIENCE, &sample);
    return sample ? gst_buffer_ref(gst_sample_get_buffer(sample)) : NULL;
}

guint nb_test_count_entries(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    guint n = 0;
    while (g_dir_read_name(entries))
        n++;
    return n;
}

gboolean nb_test_needs_opencl(void)
{
    g_autoptr(GPtrArray) devices = nb_devices_find("opencl", NULL);
    if (!devices)
        g_test_skip("no OpenCL device");
    return devices != NULL;
}
