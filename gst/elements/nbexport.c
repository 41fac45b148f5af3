/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbexport
 *
 * Writes nbclassify's results as JSON Lines or CSV, one buffer for each frame's record.
 *
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! nbclassify model=landcover ! \
 *     nbexport format=csv detail=summary ! filesink location=cover.csv
 * ]|
 */
#include "elements/elements.h"
#include "elements/export/record.h"
#include "elements/filter.h"
#include "elements/gaps.h"
#include "meta/private.h"
#include "video/clock.h"
#include "video/events.h"

#include <gst/video/video.h>
#include <string.h>

GST_DEBUG_CATEGORY_STATIC(export_debug);
#define GST_CAT_DEFAULT export_debug

#define DEFAULT_DETAIL GST_NB_DETAIL_TILES

typedef enum Emit {
    EMIT_ALL,
    EMIT_CHANGES,
} Emit;

static const GEnumValue formats[] = {
    {NB_EXPORT_JSONL, "JSON Lines", "jsonl"},
    {NB_EXPORT_CSV, "CSV with a header", "csv"},
    {0},
};

static const GEnumValue emits[] = {
    {EMIT_ALL, "Every frame", "all"},
    {EMIT_CHANGES, "Frames whose label, or a region's, has changed", "changes"},
    {0},
};

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw; video/x-raw(ANY)"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("application/x-ndjson; text/csv"));

/* What lasts from start to stop. Only the streaming thread uses it. */
typedef struct Stream {
    NbExportFormat format;
    GstNbDetail detail;
    char *source; /* From an event. */
    NbGaps gaps;
    NbFrameClock clock;
    gboolean has_caps;
    GstClockTime pts; /* Of the last frame. */

    /* Of the last frame that emit=changes picked; the next is picked if these are NULL. */
    GBytes *labels;
    GstClockTime time;

    GStrv classes; /* Those that the header is for. */
    GstBuffer *header;
    gboolean header_due;
} Stream;

G_DECLARE_FINAL_TYPE(GstNbExport, gst_nb_export, GST, NB_EXPORT, GstElement)

struct _GstNbExport {
    GstElement parent;
    GstPad *sink, *src;
    Stream stream;
    gint has_skipped; /* Atomic. */

    /* Properties. */
    NbResultFilter filter;
    NbExportFormat format;
    GstNbDetail detail;
    Emit emit;
    double heartbeat;
    char *source;
};

G_DEFINE_FINAL_TYPE(GstNbExport, gst_nb_export, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(nbexport, "nbexport", GST_RANK_NONE, gst_nb_export_get_type())

static void clear_stream(GstNbExport *self)
{
    Stream *stream = &self->stream;
    g_free(stream->source);
    g_strfreev(stream->classes);
    gst_clear_buffer(&stream->header);
    g_clear_pointer(&stream->labels, g_bytes_unref);
    nb_gaps_clear(&stream->gaps);
    *stream = (Stream){0};
    g_atomic_int_set(&self->has_skipped, FALSE);
    self->filter.warnings = (struct NbFilterWarnings){0};
}

static gboolean push_caps(GstNbExport *self)
{
    const Stream *stream = &self->stream;
    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(
        stream->format == NB_EXPORT_CSV ? "text/csv" : "application/x-ndjson");
    if (stream->header) {
        g_auto(GValue) headers = G_VALUE_INIT;
        g_auto(GValue) header = G_VALUE_INIT;
        gst_value_set_buffer(g_value_init(&header, GST_TYPE_BUFFER), stream->header);
        gst_value_array_append_value(g_value_init(&headers, GST_TYPE_ARRAY), &header);
        gst_caps_set_value(caps, "streamheader", &headers);
    }
    GST_INFO_OBJECT(self, "writing %" GST_PTR_FORMAT, caps);
    return gst_pad_set_caps(self->src, caps);
}

static void renew_header(Stream *stream, const char *const *classes)
{
    char *text = nb_export_csv_header(stream->detail, classes);
    g_strfreev(stream->classes);
    stream->classes = g_strdupv((GStrv)classes);
    gst_clear_buffer(&stream->header);
    stream->header = gst_buffer_new_wrapped(text, strlen(text));
    GST_BUFFER_FLAG_SET(stream->header, GST_BUFFER_FLAG_HEADER);
    stream->header_due = TRUE;
}

/* Pushes the CSV header, if the rows that follow have other columns than those before. */
static GstFlowReturn push_header(GstNbExport *self, const char *const *classes)
{
    Stream *stream = &self->stream;
    if (stream->format != NB_EXPORT_CSV)
        return GST_FLOW_OK;
    if (!stream->header || (stream->detail == GST_NB_DETAIL_SUMMARY &&
                            !g_strv_equal((const char *const *)stream->classes, classes))) {
        renew_header(stream, classes);
        push_caps(self); /* If that fails, so does the next push, with the reason. */
    }
    if (!stream->header_due)
        return GST_FLOW_OK;
    stream->header_due = FALSE;
    return gst_pad_push(self->src, gst_buffer_ref(stream->header));
}

/* By name, so that a new model with the same labels is no change. Each name keeps its terminator.
 */
static GBytes *list_labels(const GstNbResult *result)
{
    GString *labels = g_string_new(NULL);
    for (guint i = 0; i <= result->n_regions; i++) {
        const NbPart *part = nb_result_part(result, i);
        g_string_append_c(g_string_append(labels, i == 0 ? "" : part->name), '\0');
        g_string_append_c(
            g_string_append(labels, gst_nb_result_get_label_name(result, part->label)), '\0');
    }
    return g_string_free_to_bytes(labels);
}

/* Whether the frame's label, or any region's, differs from the last picked frame's, or `heartbeat`
 * seconds have passed since that; 0 means never. */
static gboolean pick_change(Stream *stream, const GstNbResult *result, double heartbeat)
{
    const GstClockTime time = stream->clock.time;
    const double silence = (double)(MAX(time, stream->time) - MIN(time, stream->time)) / GST_SECOND;
    g_autoptr(GBytes) labels = list_labels(result);
    if (stream->labels && g_bytes_equal(labels, stream->labels) &&
        (heartbeat == 0 || silence < heartbeat))
        return FALSE;
    g_bytes_unref(stream->labels);
    stream->labels = g_steal_pointer(&labels);
    stream->time = time;
    return TRUE;
}

static GstFlowReturn skip(GstNbExport *self, GstBuffer *frame)
{
    g_atomic_int_set(&self->has_skipped, TRUE);
    nb_gaps_send(&self->stream.gaps, self->src, frame);
    return GST_PAD_IS_FLUSHING(self->src) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static GstFlowReturn chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstNbExport *self = GST_NB_EXPORT(parent);
    Stream *stream = &self->stream;
    g_autoptr(GstBuffer) frame = buffer;
    if (!stream->has_caps)
        return GST_FLOW_NOT_NEGOTIATED;
    stream->pts = GST_BUFFER_PTS(frame);

    GST_OBJECT_LOCK(self);
    g_autofree char *source = g_strdup(stream->source ? stream->source : self->source);
    const Emit emit = self->emit;
    const double heartbeat = self->heartbeat;
    GST_OBJECT_UNLOCK(self);

    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_result_filter_read(&self->filter, GST_ELEMENT(self), frame, &classes);
    if (!result)
        return skip(self, frame);
    nb_frame_clock_tick(&stream->clock, gst_nb_result_get_pts(result), GST_BUFFER_DURATION(frame));
    if (emit == EMIT_ALL)
        g_clear_pointer(&stream->labels, g_bytes_unref);
    else if (!pick_change(stream, result, heartbeat))
        return skip(self, frame);

    g_autoptr(GError) error = NULL;
    g_autoptr(GstBuffer) record =
        nb_export_record(result, stream->format, stream->detail, source, &error);
    if (error) {
        GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error->message), (NULL));
        return GST_FLOW_ERROR;
    }
    const GstFlowReturn flow = push_header(self, gst_nb_result_get_classes(result));
    if (flow != GST_FLOW_OK)
        return flow;
    if (!record)
        return skip(self, frame);
    GST_BUFFER_PTS(record) = GST_BUFFER_PTS(frame);
    GST_BUFFER_DURATION(record) = GST_BUFFER_DURATION(frame);
    return gst_pad_push(self->src, g_steal_pointer(&record));
}

/* The output's caps owe nothing to the video's, so only the first of those matter. */
static gboolean start_output(GstNbExport *self)
{
    Stream *stream = &self->stream;
    if (stream->has_caps)
        return TRUE;
    GST_OBJECT_LOCK(self);
    stream->format = self->format;
    stream->detail = self->detail;
    GST_OBJECT_UNLOCK(self);
    stream->has_caps = push_caps(self);
    return stream->has_caps;
}

/* A stream with no frames may end before it has sent caps or a segment. */
static void push_lone_header(GstNbExport *self)
{
    static const char *const no_classes[] = {NULL};
    g_autoptr(GstEvent) start = gst_pad_get_sticky_event(self->src, GST_EVENT_STREAM_START, 0);
    g_autoptr(GstEvent) sent = gst_pad_get_sticky_event(self->src, GST_EVENT_SEGMENT, 0);
    if (!start || !start_output(self))
        return;
    if (!sent) {
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        gst_pad_push_event(self->src, gst_event_new_segment(&segment));
    }
    push_header(self, no_classes);
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstNbExport *self = GST_NB_EXPORT(parent);
    Stream *stream = &self->stream;
    const char *source;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        gst_event_unref(event);
        return start_output(self);
    }
    if (nb_source_event_parse(event, &source, NULL)) {
        g_free(stream->source);
        stream->source = g_strdup(source);
        g_clear_pointer(&stream->labels, g_bytes_unref);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        /* filesink empties its file on a flush. */
        stream->header_due = TRUE;
        g_clear_pointer(&stream->labels, g_bytes_unref);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !stream->header) {
        push_lone_header(self);
    }
    return gst_pad_event_default(pad, parent, event);
}

static gboolean sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    /* No pixel is read here, so upstream need copy none. */
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
}

/* A paused sink waits for data. This branch runs ahead of the others, so behind a tee no further
 * frame may come until the pipeline plays. */
static void preroll_downstream(GstElement *element, gpointer unused)
{
    GstNbExport *self = GST_NB_EXPORT(element);
    GST_PAD_STREAM_LOCK(self->sink);
    if (gst_pad_is_active(self->sink))
        nb_gaps_preroll(self->src, self->stream.pts);
    GST_PAD_STREAM_UNLOCK(self->sink);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    const GstStateChangeReturn outcome =
        GST_ELEMENT_CLASS(gst_nb_export_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED &&
        g_atomic_int_get(&GST_NB_EXPORT(element)->has_skipped))
        gst_element_call_async(element, preroll_downstream, NULL, NULL);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        clear_stream(GST_NB_EXPORT(element));
    return outcome;
}

#define FIELD(name) offsetof(GstNbExport, name)

static void gst_nb_export_class_init(GstNbExportClass *klass)
{
    const NbPropertyField fields[] = {
        {FIELD(filter.result_id), nb_result_id_spec()},
        {FIELD(format), g_param_spec_enum("format", "Format", "How records are written",
                                          nb_register_enum("GstNbExportFormat", formats),
                                          NB_EXPORT_JSONL, NB_PARAM_READY)},
        {FIELD(detail),
         g_param_spec_enum("detail", "Detail",
                           "summary leaves the tiles out; full adds their confidences to JSON",
                           GST_TYPE_NB_DETAIL, DEFAULT_DETAIL, NB_PARAM_READY)},
        {FIELD(emit),
         g_param_spec_enum("emit", "Emit", "Which frames get a record",
                           nb_register_enum("GstNbExportEmit", emits), EMIT_ALL, NB_PARAM_PLAYING)},
        {FIELD(heartbeat),
         g_param_spec_double(
             "heartbeat", "Heartbeat",
             "With emit=changes, the seconds after which a record is written anyway; 0 is never", 0,
             G_MAXDOUBLE, 0, NB_PARAM_PLAYING)},
        {FIELD(source),
         g_param_spec_string("source", "Source", "The name of the camera or file, for each record",
                             NULL, NB_PARAM_PLAYING)},
        {0},
    };
    nb_install_properties(G_OBJECT_CLASS(klass), fields);
    GST_DEBUG_CATEGORY_INIT(export_debug, "nbexport", 0, "The nbexport element");

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    gst_element_class_add_static_pad_template(element_class, &sink_template);
    gst_element_class_add_static_pad_template(element_class, &src_template);
    gst_element_class_set_static_metadata(element_class, "Result exporter", "Formatter/Metadata",
                                          "Writes nbclassify's results as JSON Lines or CSV",
                                          NB_AUTHOR);
}

static void gst_nb_export_init(GstNbExport *self)
{
    self->sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink, chain);
    gst_pad_set_event_function(self->sink, sink_event);
    gst_pad_set_query_function(self->sink, sink_query);
    gst_element_add_pad(GST_ELEMENT(self), self->sink);

    self->src = gst_pad_new_from_static_template(&src_template, "src");
    gst_element_add_pad(GST_ELEMENT(self), self->src);
}
