/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints, for each frame of a video or an image, its label and the label at its centre.
 *
 *     cc read-results.c -o read-results \
 *         $(pkg-config --cflags --libs gstreamer-nbclassify-1.0 gstreamer-app-1.0)
 *     ./read-results yard.nbm yard.avi
 */
#include <gst/app/gstappsink.h>
#include <gst/nbclassify/nbclassify.h>

#define LINE                                                                                       \
    "filesrc name=file ! decodebin ! videoconvert ! nbclassify name=classifier ! "                 \
    "appsink name=sink sync=false max-buffers=4"

static void print_result(GstBuffer *buffer)
{
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(buffer, NULL);
    int width, height;
    gst_nb_result_get_frame_size(result, &width, &height);
    const int label = gst_nb_result_get_label(result);
    const int centre = gst_nb_result_get_label_at(result, width / 2, height / 2);
    g_print("frame %" G_GUINT64_FORMAT ": %.0f%% %s; %s at the centre\n",
            gst_nb_result_get_frame(result), 100 * gst_nb_result_get_coverage(result, label),
            gst_nb_result_get_label_name(result, label),
            gst_nb_result_get_label_name(result, centre));
}

/* Returns at the end of the stream, or with the pipeline's error. */
static void print_results(GstElement *pipeline, GError **error)
{
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    do {
        g_autoptr(GstSample) sample =
            gst_app_sink_try_pull_sample(GST_APP_SINK(sink), GST_SECOND / 10);
        if (sample)
            print_result(gst_sample_get_buffer(sample));
        g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
        if (failure)
            gst_message_parse_error(failure, error, NULL);
    } while (!*error && !gst_app_sink_is_eos(GST_APP_SINK(sink)));
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    if (argc != 3) {
        g_printerr("usage: read-results MODEL FILE\n");
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = gst_parse_launch(LINE, &error);
    if (!error) {
        /* Set as properties, names need no quoting. */
        gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "classifier::model", argv[1],
                            "file::location", argv[2], NULL);
        gst_element_set_state(pipeline, GST_STATE_PLAYING);
        print_results(pipeline, &error);
        gst_element_set_state(pipeline, GST_STATE_NULL);
    }
    if (error)
        g_printerr("read-results: %s\n", error->message);
    return error != NULL;
}
