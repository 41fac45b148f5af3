/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times one nbclassify element in a harness. */
#include "tool/bench/stream.h"

#include "tool/harness.h"

struct NbStream {
    NbHarness *harness;
    GstCaps *caps;
    guint64 n_frames;
    GstFlowReturn flow; /* The worst so far. */
};

NbStream *nb_stream_new(const NbBench *bench, const NbWorkload *workload, GError **error,
                        const char *settings, ...)
{
    const GstVideoInfo info = nb_workload_info(workload);
    g_autofree char *model = g_strdup_printf("%s/%s.nbm", bench->folder, workload->name);
    g_autofree char *zones = g_strdup_printf("%s/%s.csv", bench->folder, workload->name);
    g_autoptr(GString) description = g_string_new("nbclassify name=classifier ");
    g_autoptr(NbStream) stream = g_new0(NbStream, 1);
    va_list args;

    va_start(args, settings);
    g_string_append_vprintf(description, settings, args);
    va_end(args);
    stream->caps = gst_video_info_to_caps(&info);
    /* The streams of a workload share one file, and so one model in memory. */
    if ((!g_file_test(model, G_FILE_TEST_EXISTS) &&
         !nb_workload_save(workload, model, zones, error)) ||
        !(stream->harness = nb_harness_new(description->str, error)))
        return NULL;
    g_object_set(nb_harness_get(stream->harness, "classifier"), "model", model, "zones",
                 nb_workload_has_zones(workload) ? zones : NULL, NULL);
    nb_harness_fail_on_warnings(stream->harness);
    if (!nb_harness_start(stream->harness, error))
        return NULL;
    nb_harness_set_caps(stream->harness, stream->caps);
    return nb_stream_check(stream, error) ? g_steal_pointer(&stream) : NULL;
}

void nb_stream_free(NbStream *stream)
{
    if (!stream)
        return;
    nb_harness_free(stream->harness);
    gst_caps_unref(stream->caps);
    g_free(stream);
}

double nb_stream_push(NbStream *stream, GstBuffer *frame)
{
    GstBuffer *buffer = gst_buffer_copy(frame);

    GST_BUFFER_PTS(buffer) = stream->n_frames++ * GST_SECOND / 30;
    const double started = nb_now();
    const GstFlowReturn flow = gst_pad_push(nb_harness_get_pad(stream->harness), buffer);

    /* Freeing its result is part of what a frame costs. */
    buffer = nb_harness_pop(stream->harness);
    gst_clear_buffer(&buffer);
    stream->flow = MIN(stream->flow, flow);
    return nb_now() - started;
}

gboolean nb_stream_check(NbStream *stream, GError **error)
{
    return nb_harness_check(stream->harness, stream->flow, error);
}

GstAllocator *nb_stream_get_allocator(NbStream *stream)
{
    g_autoptr(GstQuery) query = gst_query_new_allocation(stream->caps, FALSE);
    GstAllocator *allocator = NULL;

    gst_pad_peer_query(nb_harness_get_pad(stream->harness), query);
    if (gst_query_get_n_allocation_params(query) > 0)
        gst_query_parse_nth_allocation_param(query, 0, &allocator, NULL);
    return allocator;
}

gboolean nb_streams_check(const GPtrArray *streams, GError **error)
{
    for (guint i = 0; i < streams->len; i++) {
        if (!nb_stream_check(streams->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}
