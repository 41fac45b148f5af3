/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify: video in, the same pixels out, with a result for every frame.
 *
 *     gst-launch-1.0 videotestsrc num-buffers=10 ! nbclassify model=landcover ! nbexport ! fdsink
 *
 * This file is the element's life: properties, states, events, and which frames are classified. */
#include "base/error.h"
#include "elements/caps.h"
#include "elements/classify/advice.h"
#include "elements/classify/allocator.h"
#include "elements/classify/analytics.h"
#include "elements/classify/labeller.h"
#include "elements/classify/stats.h"
#include "elements/classify/timing.h"
#include "elements/elements.h"
#include "meta/meta.h"
#include "video/events.h"
#include "video/picture.h"

GST_DEBUG_CATEGORY_STATIC(classify_debug);
GST_DEBUG_CATEGORY_STATIC(engine_debug);
#define GST_CAT_DEFAULT classify_debug

/* What lasts from start to stop. Only the streaming thread uses it. */
typedef struct Stream {
    NbLabeller *labeller;
    GstVideoInfo info;
    NbSettings *settings;
    gboolean has_teacher;
    NbModel *taught; /* Stands in for the settings' model. */
    NbAdvice advice;
    gboolean has_refused_caps; /* Upstream offers them again with every event. */

    guint64 next_frame;
    GstNbResult *last; /* NULL if the next frame must be classified. */

    NbFrameHeap *heap;
    GstAllocator *allocator; /* Of `heap`. */
} Stream;

G_DECLARE_FINAL_TYPE(GstNbClassify, gst_nb_classify, GST, NB_CLASSIFY, GstBaseTransform)

struct _GstNbClassify {
    GstBaseTransform parent;

    /* Held while files are read, so the streaming thread never takes it. */
    GMutex values_lock;
    GValue values[NB_N_PROPS];

    /* Written under both that lock and the object lock. NULL unless started. */
    NbSettings *settings;

    NbStats stats; /* Under the object lock. */
    NbTiming timing;
    Stream stream;
};

G_DEFINE_FINAL_TYPE(GstNbClassify, gst_nb_classify, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nbclassify, "nbclassify", GST_RANK_NONE, gst_nb_classify_get_type())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nb_classify_parent_class)

static GParamSpec *specs[NB_N_PROPS];

/* Takes `settings` over. The caller holds the values' lock. */
static void publish(GstNbClassify *self, NbSettings *settings)
{
    NbSettings *old = self->settings;
    GST_OBJECT_LOCK(self);
    self->settings = settings;
    GST_OBJECT_UNLOCK(self);
    if (old)
        nb_settings_unref(old);
}

static gboolean read_settings(GstNbClassify *self, NbProperty changed, GError **error)
{
    g_autofree char *name = gst_object_get_name(GST_OBJECT(self));
    NbSettings *settings = nb_settings_new(self->values, name, self->settings, changed, error);
    if (settings)
        publish(self, settings);
    return settings != NULL;
}

static void gst_nb_classify_set_property(GObject *object, guint id, const GValue *value,
                                         GParamSpec *spec)
{
    GstNbClassify *self = GST_NB_CLASSIFY(object);
    g_autoptr(GError) error = NULL;
    g_auto(GValue) old = G_VALUE_INIT;
    g_value_init(&old, spec->value_type);

    g_mutex_lock(&self->values_lock);
    g_value_copy(&self->values[id], &old);
    g_value_copy(value, &self->values[id]);
    if (self->settings && !read_settings(self, id, &error))
        g_value_copy(&old, &self->values[id]);
    g_mutex_unlock(&self->values_lock);

    if (error)
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                            ("Keeping the old %s: %s", spec->name, error->message), (NULL));
}

static void gst_nb_classify_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNbClassify *self = GST_NB_CLASSIFY(object);
    if (id == NB_PROP_STATS) {
        GST_OBJECT_LOCK(self);
        const NbStats stats = self->stats;
        GST_OBJECT_UNLOCK(self);
        g_value_take_boxed(value, nb_stats_to_structure(&stats));
        return;
    }
    g_mutex_lock(&self->values_lock);
    g_value_copy(&self->values[id], value);
    g_mutex_unlock(&self->values_lock);
    if (id == NB_PROP_RESULT_ID && !g_value_get_string(value))
        g_value_take_string(value, gst_object_get_name(GST_OBJECT(self)));
}

static void warn_of_device(const char *message, gpointer self)
{
    GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s", message), (NULL));
}

static gboolean open_stream(GstNbClassify *self, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->values_lock);
    if (!read_settings(self, 0, error))
        return FALSE;
    NbEngineParams params = nb_settings_get_engine_params(self->values);
    params.warn = warn_of_device;
    params.warn_data = self;
    self->stream.labeller = nb_labeller_new(&params, error);
    if (!self->stream.labeller)
        publish(self, NULL);
    return self->stream.labeller != NULL;
}

/* Offers upstream another allocator once a device has earned a share. Returns whether it is new. */
static gboolean follow_heap(Stream *stream)
{
    NbFrameHeap *heap = nb_engine_frame_heap(nb_labeller_get_engine(stream->labeller));
    if (!heap || heap == stream->heap)
        return FALSE;
    gst_clear_object(&stream->allocator);
    stream->allocator = nb_allocator_new(heap);
    stream->heap = heap;
    return TRUE;
}

static gboolean gst_nb_classify_start(GstBaseTransform *base)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    g_autoptr(GError) error = NULL;
    /* The pad is open already, and an upstream that is running must wait for the devices. */
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker =
        g_rec_mutex_locker_new(GST_PAD_GET_STREAM_LOCK(GST_BASE_TRANSFORM_SINK_PAD(base)));
    if (!open_stream(self, &error)) {
        if (g_error_matches(error, NB_ERROR, NB_ERROR_USAGE))
            GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
        else
            GST_ELEMENT_ERROR(self, RESOURCE, OPEN_READ, ("%s", error->message), (NULL));
        return FALSE;
    }
    follow_heap(&self->stream);
    nb_timing_restart(&self->timing);

    NbEngineStats engine;
    nb_engine_get_stats(nb_labeller_get_engine(self->stream.labeller), &engine);
    GST_OBJECT_LOCK(self);
    self->stats = (NbStats){.engine = engine};
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean gst_nb_classify_stop(GstBaseTransform *base)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    g_mutex_lock(&self->values_lock);
    publish(self, NULL);
    g_mutex_unlock(&self->values_lock);

    Stream *stream = &self->stream;
    g_clear_pointer(&stream->labeller, nb_labeller_free);
    g_clear_pointer(&stream->settings, nb_settings_unref);
    g_clear_pointer(&stream->taught, nb_model_unref);
    g_clear_pointer(&stream->last, gst_nb_result_unref);
    gst_clear_object(&stream->allocator);
    *stream = (Stream){0};
    return TRUE;
}

/* No later result may owe anything to the frames so far. */
static void forget_frames(Stream *stream)
{
    g_clear_pointer(&stream->last, gst_nb_result_unref);
    if (stream->labeller)
        nb_labeller_forget(stream->labeller);
}

static NbModel *get_model(const Stream *stream)
{
    return stream->taught ? stream->taught : stream->settings->model;
}

static void configure(GstNbClassify *self)
{
    Stream *stream = &self->stream;
    NbModel *model = get_model(stream);
    g_clear_pointer(&stream->last, gst_nb_result_unref);
    if (!model)
        return;
    GST_INFO_OBJECT(self, "model %s: %u classes, scope %s", GST_STR_NULL(model->name),
                    model->n_classes, nb_recipe_scope_name(&model->recipe));
    nb_labeller_configure(stream->labeller, stream->settings, model);
}

/* Takes over what the setters have published. Of a taught model and a set one, the later wins. */
static void follow_settings(GstNbClassify *self)
{
    Stream *stream = &self->stream;
    g_autoptr(NbSettings) old = NULL;
    GST_OBJECT_LOCK(self);
    const gboolean changed = self->settings != stream->settings;
    if (changed) {
        old = stream->settings;
        stream->settings = nb_settings_ref(self->settings);
    }
    GST_OBJECT_UNLOCK(self);
    if (!changed)
        return;

    if (old && old->model != stream->settings->model) {
        g_clear_pointer(&stream->taught, nb_model_unref);
        stream->advice = (NbAdvice){0};
    }
    configure(self);
}

static void take_taught_model(GstNbClassify *self, NbModel *model)
{
    Stream *stream = &self->stream;
    follow_settings(self);
    g_clear_pointer(&stream->taught, nb_model_unref);
    stream->taught = model ? nb_model_ref(model) : NULL;
    stream->has_teacher = TRUE;
    configure(self);
}

static gboolean gst_nb_classify_sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    Stream *stream = &self->stream;
    NbModel *model;
    if (nb_model_event_parse(event, &model) && stream->labeller) {
        take_taught_model(self, model);
        gst_event_unref(event);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START ||
        nb_source_event_parse(event, NULL, &stream->next_frame)) {
        forget_frames(stream);
        nb_timing_restart(&self->timing);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
        nb_advice_conclude(&stream->advice, GST_ELEMENT(self));
    }
    return PARENT_CLASS->sink_event(base, event);
}

static gboolean gst_nb_classify_src_event(GstBaseTransform *base, GstEvent *event)
{
    nb_timing_observe(&GST_NB_CLASSIFY(base)->timing, event);
    /* The base class would drop late frames. Here they pass, with the last result. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS)
        return gst_pad_push_event(GST_BASE_TRANSFORM_SINK_PAD(base), event);
    return PARENT_CLASS->src_event(base, event);
}

static gboolean gst_nb_classify_set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
    Stream *stream = &GST_NB_CLASSIFY(base)->stream;
    g_autoptr(GError) error = NULL;
    if (!nb_caps_parse(&stream->info, in, &error)) {
        if (!stream->has_refused_caps)
            GST_ELEMENT_ERROR(base, STREAM, FORMAT, ("%s", error->message), (NULL));
        stream->has_refused_caps = TRUE;
        return FALSE;
    }
    stream->has_refused_caps = FALSE;
    forget_frames(stream);
    return TRUE;
}

/* Whatever takes DMABuf caps must read video metadata, and decoders stop unless it says so. A sink
 * that takes any caps does not. */
static gboolean announce_video_meta(GstQuery *query)
{
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !nb_caps_are_dmabuf(caps))
        return FALSE;
    if (!gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL))
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

static gboolean gst_nb_classify_propose_allocation(GstBaseTransform *base, GstQuery *decided,
                                                   GstQuery *query)
{
    GstAllocator *allocator = GST_NB_CLASSIFY(base)->stream.allocator;
    const gboolean answered = PARENT_CLASS->propose_allocation(base, decided, query);
    if (announce_video_meta(query))
        return TRUE;
    if (!allocator || !nb_allocator_offer(allocator, query))
        return answered;
    GST_INFO_OBJECT(base, "offering upstream the OpenCL device's memory");
    return TRUE;
}

static GstNbResult *label_buffer(GstNbClassify *self, GstBuffer *buffer, const NbStamp *stamp,
                                 NbEngineStats *engine, GError **error)
{
    Stream *stream = &self->stream;
    GstVideoFrame frame;
    if (!nb_video_frame_map(&frame, &stream->info, buffer, error))
        return NULL;
    NbPicture picture;
    GstNbResult *result = NULL;
    if (nb_picture_from_video_frame(&picture, &frame, error)) {
        const double elapsed = nb_timing_get_elapsed(&self->timing, stamp, &stream->info);
        result = nb_labeller_run(stream->labeller, buffer, &picture, stamp, elapsed, engine, error);
    }
    gst_video_frame_unmap(&frame);
    return result;
}

static void attach(GstBuffer *buffer, GstNbResult *result)
{
    gst_buffer_add_nb_result(buffer, result);
    nb_analytics_attach(buffer, result);
}

static GstFlowReturn classify(GstNbClassify *self, GstBuffer *buffer, const NbStamp *stamp)
{
    Stream *stream = &self->stream;
    const GstClockTime started = gst_util_get_timestamp();
    g_autoptr(GError) error = NULL;
    NbEngineStats engine;
    g_clear_pointer(&stream->last, gst_nb_result_unref);
    stream->last = label_buffer(self, buffer, stamp, &engine, &error);
    if (!stream->last) {
        GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error->message), (NULL));
        return GST_FLOW_ERROR;
    }
    attach(buffer, stream->last);

    const GstClockTime took = nb_timing_finish(&self->timing, stamp, started);
    GST_OBJECT_LOCK(self);
    nb_stats_add_classified(&self->stats, took, &engine);
    GST_OBJECT_UNLOCK(self);

    /* Someone who is teaching sees for themselves what is still missing. */
    if (!stream->taught)
        nb_advice_observe(&stream->advice, GST_ELEMENT(self), stream->settings, stream->last);
    if (follow_heap(stream))
        gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
    return GST_FLOW_OK;
}

static void reuse(GstNbClassify *self, GstBuffer *buffer, const NbStamp *stamp, gboolean late)
{
    g_autoptr(GstNbResult) result = nb_result_new_view(self->stream.last);
    result->stamp = *stamp;
    result->stamp.reused = TRUE;
    attach(buffer, result);

    GST_OBJECT_LOCK(self);
    nb_stats_add_reused(&self->stats, late);
    GST_OBJECT_UNLOCK(self);
    if (late)
        nb_timing_post_qos(&self->timing, buffer, stamp);
}

/* A crop can change from one buffer to the next, under the same caps. */
static gboolean can_reuse(const Stream *stream, GstBuffer *buffer)
{
    const GstVideoCropMeta *crop = stream->last ? gst_buffer_get_video_crop_meta(buffer) : NULL;
    return stream->last && (!crop || ((int)crop->width == stream->last->frame_width &&
                                      (int)crop->height == stream->last->frame_height));
}

static GstFlowReturn gst_nb_classify_transform_ip(GstBaseTransform *base, GstBuffer *buffer)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    Stream *stream = &self->stream;
    if (!stream->labeller)
        return GST_FLOW_FLUSHING;
    follow_settings(self);
    const NbStamp stamp = nb_timing_stamp(&self->timing, buffer, stream->next_frame++);
    if (!get_model(stream)) {
        if (stream->has_teacher)
            return GST_FLOW_OK;
        GST_ELEMENT_ERROR(self, RESOURCE, NOT_FOUND,
                          ("No model: set `model` to a file that `nbclassify train` made, or put "
                           "nbteach upstream."),
                          (NULL));
        return GST_FLOW_ERROR;
    }
    if (!can_reuse(stream, buffer))
        return classify(self, buffer, &stamp);
    const gboolean due = stamp.frame - stream->last->stamp.frame >= stream->settings->interval;
    if (due && !nb_timing_is_late(&self->timing))
        return classify(self, buffer, &stamp);
    reuse(self, buffer, &stamp, due);
    return GST_FLOW_OK;
}

static void gst_nb_classify_finalize(GObject *object)
{
    GstNbClassify *self = GST_NB_CLASSIFY(object);
    for (guint id = NB_PROP_MODEL; id < NB_N_PROPS; id++)
        g_value_unset(&self->values[id]);
    g_mutex_clear(&self->values_lock);
    G_OBJECT_CLASS(gst_nb_classify_parent_class)->finalize(object);
}

static void log_engine(const char *message)
{
    GST_CAT_INFO(engine_debug, "%s", message);
}

static void gst_nb_classify_class_init(GstNbClassifyClass *klass)
{
    GST_DEBUG_CATEGORY_INIT(classify_debug, "nbclassify", 0, "The nbclassify element");
    GST_DEBUG_CATEGORY_INIT(engine_debug, "nbengine", 0, "nbclassify's devices and their split");
    nb_log_set_func(log_engine);

    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = gst_nb_classify_set_property;
    object_class->get_property = gst_nb_classify_get_property;
    object_class->finalize = gst_nb_classify_finalize;
    nb_settings_install(object_class, specs);

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element_class, "Tile classifier", "Filter/Analyzer/Video",
        "Labels every tile, zone or region of a frame, on CPU threads and OpenCL", NB_AUTHOR);
    nb_add_video_pads(element_class, nb_caps_new_readable());

    GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
    base_class->start = gst_nb_classify_start;
    base_class->stop = gst_nb_classify_stop;
    base_class->sink_event = gst_nb_classify_sink_event;
    base_class->src_event = gst_nb_classify_src_event;
    base_class->set_caps = gst_nb_classify_set_caps;
    base_class->propose_allocation = gst_nb_classify_propose_allocation;
    base_class->transform_ip = gst_nb_classify_transform_ip;
}

static void gst_nb_classify_init(GstNbClassify *self)
{
    g_mutex_init(&self->values_lock);
    for (guint id = NB_PROP_MODEL; id < NB_N_PROPS; id++)
        g_param_value_set_default(specs[id],
                                  g_value_init(&self->values[id], specs[id]->value_type));
    self->timing.element = GST_BASE_TRANSFORM(self);
    gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}
