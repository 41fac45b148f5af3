/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbexport: video with results in, JSON Lines or CSV out, one buffer for each frame's record.
 *
 *     gst-launch-1.0 videotestsrc num-buffers=10 ! nbclassify model=landcover ! \
 *         nbexport format=csv detail=summary ! filesink location=cover.csv
 */
#include "elements/choice.h"
#include "elements/elements.h"
#include "elements/export/changes.h"
#include "elements/export/csv.h"
#include "elements/export/size.h"
#include "elements/gaps.h"
#include "elements/room.h"
#include "meta/meta.h"
#include "video/events.h"

#include <gst/video/video.h>
#include <string.h>

#define DEFAULT_DETAIL GST_NB_DETAIL_TILES

typedef enum Format {
    FORMAT_JSONL,
    FORMAT_CSV,
} Format;

typedef enum Emit {
    EMIT_ALL,
    EMIT_CHANGES,
} Emit;

enum {
    PROP_RESULT_ID = 1,
    PROP_FORMAT,
    PROP_DETAIL,
    PROP_EMIT,
    PROP_HEARTBEAT,
    PROP_SOURCE,
    N_PROPS,
};

static const GEnumValue formats[] = {
    {FORMAT_JSONL, "JSON Lines", "jsonl"},
    {FORMAT_CSV, "CSV with a header", "csv"},
    {0},
};

static const GEnumValue emits[] = {
    {EMIT_ALL, "Every frame", "all"},
    {EMIT_CHANGES, "Frames whose label, or a region's, has changed", "changes"},
    {0},
};

static const char *const media_types[] = {
    [FORMAT_JSONL] = "application/x-ndjson",
    [FORMAT_CSV] = "text/csv",
};

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw; video/x-raw(ANY)"));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("application/x-ndjson; text/csv"));

/* What lasts from start to stop. Only the streaming thread uses it. */
typedef struct Stream {
    Format format;
    GstNbDetail detail;
    char *source; /* From an event. */
    NbChanges changes;
    NbGaps gaps;
    gboolean has_caps, has_warned;

    GStrv classes; /* Those that the header is for. */
    GstBuffer *header;
    gboolean header_due;
} Stream;

G_DECLARE_FINAL_TYPE(GstNbExport, gst_nb_export, GST, NB_EXPORT, GstElement)

struct _GstNbExport {
    GstElement parent;
    GstPad *sink, *src;
    GValue values[N_PROPS]; /* Under the object lock. */
    Stream stream;
};

G_DEFINE_FINAL_TYPE(GstNbExport, gst_nb_export, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE(nbexport, "nbexport", GST_RANK_NONE, gst_nb_export_get_type())

static GParamSpec *specs[N_PROPS];

static void gst_nb_export_set_property(GObject *object, guint id, const GValue *value,
                                       GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_copy(value, &GST_NB_EXPORT(object)->values[id]);
    GST_OBJECT_UNLOCK(object);
}

static void gst_nb_export_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_copy(&GST_NB_EXPORT(object)->values[id], value);
    GST_OBJECT_UNLOCK(object);
}

static void clear_stream(Stream *stream)
{
    g_free(stream->source);
    g_strfreev(stream->classes);
    gst_clear_buffer(&stream->header);
    nb_changes_clear(&stream->changes);
    nb_gaps_clear(&stream->gaps);
    *stream = (Stream){0};
}

static gboolean push_caps(GstNbExport *self)
{
    const Stream *stream = &self->stream;
    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(media_types[stream->format]);
    if (stream->header) {
        g_auto(GValue) headers = G_VALUE_INIT;
        g_auto(GValue) header = G_VALUE_INIT;
        gst_value_set_buffer(g_value_init(&header, GST_TYPE_BUFFER), stream->header);
        gst_value_array_append_value(g_value_init(&headers, GST_TYPE_ARRAY), &header);
        gst_caps_set_value(caps, "streamheader", &headers);
    }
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
    if (stream->format != FORMAT_CSV)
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

static gboolean check_room(GstNbExport *self, const GstNbResult *result, const char *source)
{
    const Stream *stream = &self->stream;
    g_autoptr(GError) error = NULL;
    const guint64 bytes = stream->format == FORMAT_JSONL
                              ? nb_export_json_size(result, stream->detail)
                              : nb_export_csv_size(result, stream->detail, source);
    if (!nb_check_room(bytes, &error, "a frame's record"))
        GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error->message), (NULL));
    return !error;
}

/* NULL if there is nothing to write. */
static GstBuffer *write_record(const Stream *stream, GstNbResult *result, const char *source)
{
    if (stream->format == FORMAT_JSONL) {
        char *json = gst_nb_result_to_json(result, stream->detail, source);
        const gsize length = strlen(json);
        json[length] = '\n';
        return gst_buffer_new_wrapped(json, length + 1);
    }
    g_autoptr(GString) rows = nb_export_csv_rows(result, stream->detail, source);
    const gsize length = rows->len;
    if (length == 0)
        return NULL;
    return gst_buffer_new_wrapped(g_string_free(g_steal_pointer(&rows), FALSE), length);
}

static GstFlowReturn skip(GstNbExport *self, GstBuffer *frame)
{
    nb_gaps_send(&self->stream.gaps, self->src, frame);
    return GST_PAD_IS_FLUSHING(self->src) ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

static GstFlowReturn gst_nb_export_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    GstNbExport *self = GST_NB_EXPORT(parent);
    Stream *stream = &self->stream;
    g_autoptr(GstBuffer) frame = buffer;
    if (!stream->has_caps)
        return GST_FLOW_NOT_NEGOTIATED;

    GST_OBJECT_LOCK(self);
    const char *id = g_value_get_string(&self->values[PROP_RESULT_ID]);
    g_autoptr(GstNbResult) result = gst_buffer_get_nb_result(frame, id);
    g_autofree char *source =
        stream->source ? g_strdup(stream->source) : g_value_dup_string(&self->values[PROP_SOURCE]);
    const Emit emit = g_value_get_enum(&self->values[PROP_EMIT]);
    const double heartbeat = g_value_get_double(&self->values[PROP_HEARTBEAT]);
    GST_OBJECT_UNLOCK(self);

    if (!result) {
        nb_warn_of_missing_result(GST_ELEMENT(self), frame, &stream->has_warned);
        return skip(self, frame);
    }
    if (emit == EMIT_ALL)
        nb_changes_clear(&stream->changes);
    else if (!nb_changes_pick(&stream->changes, result, heartbeat))
        return skip(self, frame);
    if (!check_room(self, result, source))
        return GST_FLOW_ERROR;

    const GstFlowReturn flow = push_header(self, gst_nb_result_get_classes(result));
    if (flow != GST_FLOW_OK)
        return flow;
    GstBuffer *record = write_record(stream, result, source);
    if (!record)
        return skip(self, frame);
    GST_BUFFER_PTS(record) = GST_BUFFER_PTS(frame);
    GST_BUFFER_DURATION(record) = GST_BUFFER_DURATION(frame);
    return gst_pad_push(self->src, record);
}

/* The output's caps owe nothing to the video's, so only the first of those matter. */
static gboolean start_output(GstNbExport *self)
{
    Stream *stream = &self->stream;
    if (stream->has_caps)
        return TRUE;
    GST_OBJECT_LOCK(self);
    stream->format = g_value_get_enum(&self->values[PROP_FORMAT]);
    stream->detail = g_value_get_enum(&self->values[PROP_DETAIL]);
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

static gboolean gst_nb_export_sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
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
        nb_changes_clear(&stream->changes);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        /* filesink empties its file on a flush. */
        stream->header_due = TRUE;
        nb_changes_clear(&stream->changes);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !stream->header) {
        push_lone_header(self);
    }
    return gst_pad_event_default(pad, parent, event);
}

static gboolean gst_nb_export_sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return gst_pad_query_default(pad, parent, query);
    /* No pixel is read here, so upstream need copy none. */
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, NULL);
    return TRUE;
}

static GstStateChangeReturn gst_nb_export_change_state(GstElement *element, GstStateChange change)
{
    const GstStateChangeReturn outcome =
        GST_ELEMENT_CLASS(gst_nb_export_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        clear_stream(&GST_NB_EXPORT(element)->stream);
    return outcome;
}

static void gst_nb_export_finalize(GObject *object)
{
    for (guint id = 1; id < N_PROPS; id++)
        g_value_unset(&GST_NB_EXPORT(object)->values[id]);
    G_OBJECT_CLASS(gst_nb_export_parent_class)->finalize(object);
}

static void describe_properties(void)
{
    specs[PROP_RESULT_ID] = nb_result_id_spec();
    specs[PROP_FORMAT] = g_param_spec_enum("format", "Format", "How records are written",
                                           g_enum_register_static("GstNbExportFormat", formats),
                                           FORMAT_JSONL, NB_PARAM_READY);
    specs[PROP_DETAIL] = g_param_spec_enum(
        "detail", "Detail", "summary leaves the tiles out; full adds their confidences to JSON",
        GST_TYPE_NB_DETAIL, DEFAULT_DETAIL, NB_PARAM_READY);
    specs[PROP_EMIT] = g_param_spec_enum("emit", "Emit", "Which frames get a record",
                                         g_enum_register_static("GstNbExportEmit", emits), EMIT_ALL,
                                         NB_PARAM_PLAYING);
    specs[PROP_HEARTBEAT] = g_param_spec_double(
        "heartbeat", "Heartbeat",
        "With emit=changes, the seconds after which a record is written anyway; 0 is never", 0,
        G_MAXDOUBLE, 0, NB_PARAM_PLAYING);
    specs[PROP_SOURCE] =
        g_param_spec_string("source", "Source", "The name of the camera or file, for each record",
                            NULL, NB_PARAM_PLAYING);
}

static void gst_nb_export_class_init(GstNbExportClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = gst_nb_export_set_property;
    object_class->get_property = gst_nb_export_get_property;
    object_class->finalize = gst_nb_export_finalize;
    describe_properties();
    g_object_class_install_properties(object_class, N_PROPS, specs);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = gst_nb_export_change_state;
    gst_element_class_add_static_pad_template(element_class, &sink_template);
    gst_element_class_add_static_pad_template(element_class, &src_template);
    gst_element_class_set_static_metadata(element_class, "Result exporter", "Formatter/Metadata",
                                          "Writes nbclassify's results as JSON Lines or CSV",
                                          NB_AUTHOR);
}

static void gst_nb_export_init(GstNbExport *self)
{
    for (guint id = 1; id < N_PROPS; id++)
        g_param_value_set_default(specs[id],
                                  g_value_init(&self->values[id], specs[id]->value_type));

    self->sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink, gst_nb_export_chain);
    gst_pad_set_event_function(self->sink, gst_nb_export_sink_event);
    gst_pad_set_query_function(self->sink, gst_nb_export_sink_query);
    gst_element_add_pad(GST_ELEMENT(self), self->sink);

    self->src = gst_pad_new_from_static_template(&src_template, "src");
    gst_element_add_pad(GST_ELEMENT(self), self->src);
}
