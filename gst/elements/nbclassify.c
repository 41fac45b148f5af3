/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbclassify
 *
 * Labels every tile, zone or region of a frame with a model. The pixels pass unchanged, and every
 * frame gets a result: an earlier one if it comes late, between inference intervals, or corrupted.
 *
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! nbclassify model=landcover ! nbexport ! fdsink
 * ]|
 */
#include "base/error.h"
#include "elements/classify/allocator.h"
#include "elements/classify/labeller.h"
#include "elements/classify/metas.h"
#include "elements/classify/timing.h"
#include "elements/elements.h"
#include "video/events.h"
#include "video/image-meta.h"
#include "video/picture.h"
#include "video/stats.h"

GST_DEBUG_CATEGORY_STATIC(classify_debug);
GST_DEBUG_CATEGORY_STATIC(engine_debug);
#define GST_CAT_DEFAULT classify_debug

/* The other properties' IDs are the offsets of their fields. */
#define PROP_STATS 1

/* Long enough that a fade or a passing lorry is no cause to call a stream untypical. */
#define UNTYPICAL_FRAMES 50

/* Of results that are likely not what the user wants. Each is posted once for a model. */
typedef struct Warnings {
    guint64 frames;
    double untypical, recently_untypical; /* Sums over all frames, and over the latest few. */
    guint64 unfamiliar_run;               /* Such frames in a row, up to the latest. */
    gboolean posted_unfamiliar, posted_untypical, posted_zones, posted_novelty;
    gboolean posted_size;
    int width, height; /* Of the last frame under these zones; 0 before the first. */
} Warnings;

/* What lasts from start to stop. Only the streaming thread uses it. */
typedef struct Stream {
    NbEngine *engine;
    NbLabeller *labeller;
    GstVideoInfo info;
    NbClassifyConfig *config;
    gboolean has_teacher;
    NbModel *taught; /* Stands in for the config's model. */
    Warnings warnings;
    gboolean has_refused_caps; /* Upstream offers them again with every event. */

    GArray *rois; /* Of NbRegion: the current frame's. */
    gboolean wildcard_is_a_type;
    guint64 next_frame;
    GstNbResult *last; /* NULL if the next frame must be classified. */

    NbFrameHeap *heap;
    GstAllocator *allocator; /* Of `heap`. */
} Stream;

G_DECLARE_FINAL_TYPE(GstNbClassify, gst_nb_classify, GST, NB_CLASSIFY, GstBaseTransform)

struct _GstNbClassify {
    GstBaseTransform parent;
    NbClassifySettings settings;
    NbStats stats; /* Under the object lock. */
    NbTiming timing;
    Stream stream;
};

G_DEFINE_FINAL_TYPE(GstNbClassify, gst_nb_classify, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nbclassify, "nbclassify", GST_RANK_NONE, gst_nb_classify_get_type())

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_nb_classify_parent_class)

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    g_autoptr(GError) error = NULL;
    if (!nb_classify_settings_set(&GST_NB_CLASSIFY(object)->settings, id, value, spec, &error))
        GST_ELEMENT_WARNING(object, RESOURCE, SETTINGS,
                            ("Keeping the old %s: %s", spec->name, error->message), (NULL));
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id == PROP_STATS) {
        GST_OBJECT_LOCK(object);
        const NbStats stats = GST_NB_CLASSIFY(object)->stats;
        GST_OBJECT_UNLOCK(object);
        g_value_take_boxed(value, nb_stats_to_structure(&stats));
        return;
    }
    nb_get_property(object, id, value, spec);
    if (g_str_equal(spec->name, "result-id") && !g_value_get_string(value))
        g_value_take_string(value, gst_object_get_name(GST_OBJECT(object)));
}

static void warn_of_device(const char *message, gpointer self)
{
    GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s", message), (NULL));
}

static void warn_if_untypical(GstNbClassify *self, double share)
{
    if (share <= 0.5 || self->stream.warnings.posted_untypical)
        return;
    self->stream.warnings.posted_untypical = TRUE;
    GST_ELEMENT_WARNING(self, STREAM, FAILED,
                        ("%.0f%% of this stream is untypical: unlike what the model was taught, so "
                         "its labels are guesses. Train with examples from this footage, or with "
                         "--augment codec if the model knows only stills; novelty=0.01 labels such "
                         "samples unknown.",
                         100 * share),
                        (NULL));
}

static void warn_of_unfamiliar(GstNbClassify *self)
{
    if (self->stream.warnings.posted_unfamiliar || self->stream.warnings.posted_untypical)
        return;
    self->stream.warnings.posted_unfamiliar = TRUE;
    GST_ELEMENT_WARNING(
        self, STREAM, FAILED,
        ("This stream is unfamiliar: its light, contrast or colour is unlike all "
         "that the model was taught, as at night or with a covered lens. Its labels "
         "may be wrong; train with examples from this footage."),
        (NULL));
}

static void warn_of_zones_outside(GstNbClassify *self, const GArray *zones,
                                  const GstNbResult *result)
{
    /* A result lists the zones in their order, less those that lie outside. */
    const NbRegion *zone = (const NbRegion *)zones->data;
    for (guint i = 0; i < result->n_regions && g_str_equal(zone->name, result->regions[i].name);
         i++)
        zone++;
    GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                        ("Zone \"%s\" lies outside the %dx%d frame; %u of %u zones are left out. "
                         "Were they drawn on a larger picture?",
                         zone->name, result->frame_width, result->frame_height,
                         zones->len - result->n_regions, zones->len),
                        (NULL));
}

static void warn_of_size(GstNbClassify *self, const GArray *zones, int width, int height)
{
    Warnings *warnings = &self->stream.warnings;
    for (guint i = 0; i < zones->len && !warnings->posted_size; i++) {
        const NbRegion *zone = &g_array_index(zones, NbRegion, i);
        if (nb_region_is_distorted(zone, width, height))
            GST_ELEMENT_WARNING(
                self, RESOURCE, SETTINGS,
                ("The zones were drawn on %dx%d, and are stretched to the size %dx%d, "
                 "which has other proportions. If the picture is cropped or turned, "
                 "draw them again.",
                 zone->frame_width, zone->frame_height, width, height),
                (NULL));
        else if (zone->frame_width == 0 && warnings->width != 0)
            GST_ELEMENT_WARNING(
                self, RESOURCE, SETTINGS,
                ("The picture's size changed from %dx%d to %dx%d, so the zones cover "
                 "other ground. To make them follow, give the size that they were "
                 "drawn on in the columns frame_width and frame_height.",
                 warnings->width, warnings->height, width, height),
                (NULL));
        else
            continue;
        warnings->posted_size = TRUE;
    }
    warnings->width = width;
    warnings->height = height;
}

static void check_result(GstNbClassify *self, const GstNbResult *result)
{
    const NbClassifyConfig *config = self->stream.config;
    Warnings *warnings = &self->stream.warnings;
    if (config->options.novelty > 0 && config->model->n_bounds == 0 &&
        !config->model->nearest.n_cells && !warnings->posted_novelty) {
        warnings->posted_novelty = TRUE;
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                            ("novelty will reject nothing: the model \"%s\" has no novelty bounds. "
                             "It was converted, is a plain rbf, or had too few examples.",
                             config->model->name),
                            (NULL));
    }
    if (config->zones &&
        (result->frame_width != warnings->width || result->frame_height != warnings->height))
        warn_of_size(self, config->zones, result->frame_width, result->frame_height);
    if (config->zones && result->n_regions < config->zones->len && !warnings->posted_zones) {
        warnings->posted_zones = TRUE;
        warn_of_zones_outside(self, config->zones, result);
    }
    if (result->regions && result->n_regions == 0)
        return;

    const double untypical = gst_nb_result_get_untypical(result);
    warnings->untypical += untypical;
    warnings->recently_untypical += untypical;
    if (++warnings->frames % UNTYPICAL_FRAMES == 0) {
        warn_if_untypical(self, warnings->recently_untypical / UNTYPICAL_FRAMES);
        warnings->recently_untypical = 0;
    }
    warnings->unfamiliar_run = result->unfamiliar ? warnings->unfamiliar_run + 1 : 0;
    if (warnings->unfamiliar_run == UNTYPICAL_FRAMES)
        warn_of_unfamiliar(self);
}

/* Offers upstream another allocator once a device has earned a share. Returns whether it is new. */
static gboolean follow_heap(Stream *stream)
{
    NbFrameHeap *heap = nb_engine_frame_heap(stream->engine);
    if (!heap || heap == stream->heap)
        return FALSE;
    gst_clear_object(&stream->allocator);
    stream->allocator = nb_allocator_new(heap);
    stream->heap = heap;
    return TRUE;
}

static gboolean start(GstBaseTransform *base)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    Stream *stream = &self->stream;
    g_autoptr(GError) error = NULL;
    /* The pad is open already, and an upstream that is running must wait for the devices. */
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker =
        g_rec_mutex_locker_new(GST_PAD_GET_STREAM_LOCK(GST_BASE_TRANSFORM_SINK_PAD(base)));
    if (nb_classify_settings_start(&self->settings, &error))
        stream->engine = nb_classify_settings_make_engine(&self->settings, &error);
    if (!stream->engine) {
        nb_classify_settings_stop(&self->settings);
        if (g_error_matches(error, NB_ERROR, NB_ERROR_USAGE))
            GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
        else
            GST_ELEMENT_ERROR(self, RESOURCE, OPEN_READ, ("%s", error->message), (NULL));
        return FALSE;
    }
    stream->labeller = nb_labeller_new(stream->engine);
    stream->rois = g_array_new(FALSE, FALSE, sizeof(NbRegion));
    follow_heap(stream);
    nb_timing_restart(&self->timing);

    NbEngineStats engine;
    nb_engine_get_stats(stream->engine, &engine);
    GST_OBJECT_LOCK(self);
    self->stats = (NbStats){.engine = engine};
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static gboolean stop(GstBaseTransform *base)
{
    Stream *stream = &GST_NB_CLASSIFY(base)->stream;
    nb_classify_settings_stop(&GST_NB_CLASSIFY(base)->settings);
    g_clear_pointer(&stream->labeller, nb_labeller_free);
    g_clear_pointer(&stream->engine, nb_engine_free);
    g_clear_pointer(&stream->config, nb_classify_config_unref);
    g_clear_pointer(&stream->rois, g_array_unref);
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
    return stream->taught ? stream->taught : stream->config->model;
}

static void configure(GstNbClassify *self)
{
    Stream *stream = &self->stream;
    NbModel *model = get_model(stream);
    g_clear_pointer(&stream->last, gst_nb_result_unref);
    stream->wildcard_is_a_type = FALSE;
    if (!model)
        return;
    GST_INFO_OBJECT(self, "model %s: %u classes, scope %s", GST_STR_NULL(model->name),
                    model->n_classes, nb_recipe_scope_name(&model->recipe));
    nb_labeller_configure(stream->labeller, stream->config, model);
}

/* Takes over what the setters have published. Of a taught model and a set one, the later wins. */
static void follow_settings(GstNbClassify *self)
{
    Stream *stream = &self->stream;
    NbClassifyConfig *config = nb_classify_settings_poll(&self->settings, stream->config);
    if (!config)
        return;

    g_autoptr(NbClassifyConfig) old = stream->config;
    stream->config = config;
    if (old && old->model != stream->config->model) {
        g_clear_pointer(&stream->taught, nb_model_unref);
        stream->warnings = (Warnings){0};
    }
    if (old && old->zones != config->zones) {
        stream->warnings.width = 0;
        stream->warnings.posted_size = stream->warnings.posted_zones = FALSE;
    }
    configure(self);
}

static gboolean sink_event(GstBaseTransform *base, GstEvent *event)
{
    GstNbClassify *self = GST_NB_CLASSIFY(base);
    Stream *stream = &self->stream;
    NbModel *model;
    if (stream->labeller && nb_model_event_parse(event, &model)) {
        follow_settings(self);
        g_clear_pointer(&stream->taught, nb_model_unref);
        stream->taught = model;
        stream->has_teacher = TRUE;
        configure(self);
        gst_event_unref(event);
        return TRUE;
    }
    nb_skip_event_parse(event, &stream->next_frame);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP ||
        GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START ||
        nb_source_event_parse(event, NULL, &stream->next_frame)) {
        forget_frames(stream);
        nb_timing_restart(&self->timing);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && stream->warnings.frames > 0) {
        /* The stream may have been too short to judge before. */
        warn_if_untypical(self, stream->warnings.untypical / (double)stream->warnings.frames);
        if (stream->warnings.unfamiliar_run == stream->warnings.frames)
            warn_of_unfamiliar(self);
    }
    return PARENT_CLASS->sink_event(base, event);
}

static gboolean src_event(GstBaseTransform *base, GstEvent *event)
{
    nb_timing_observe(&GST_NB_CLASSIFY(base)->timing, event);
    /* The base class would drop late frames. Here they pass, with the last result. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS)
        return gst_pad_push_event(GST_BASE_TRANSFORM_SINK_PAD(base), event);
    return PARENT_CLASS->src_event(base, event);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
    Stream *stream = &GST_NB_CLASSIFY(base)->stream;
    const gboolean was_hdr = nb_video_info_is_hdr(&stream->info);
    stream->has_refused_caps =
        !nb_caps_parse(&stream->info, in, stream->has_refused_caps ? NULL : GST_ELEMENT(base));
    if (!was_hdr && nb_video_info_is_hdr(&stream->info))
        GST_ELEMENT_WARNING(base, STREAM, FORMAT, (NB_HDR_WARNING), (NULL));
    forget_frames(stream);
    return !stream->has_refused_caps;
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

static gboolean propose_allocation(GstBaseTransform *base, GstQuery *decided, GstQuery *query)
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
    NbPicture picture;
    if (!nb_picture_map(&picture, &frame, &stream->info, buffer, error))
        return NULL;
    if (stream->config->options.region == NB_INFERENCE_ROI_LIST)
        nb_read_rois(buffer, stream->config->object_classes, &stream->wildcard_is_a_type,
                     stream->rois);
    const double elapsed = nb_timing_get_elapsed(&self->timing, stamp, &stream->info);
    GstNbResult *result = nb_labeller_run(stream->labeller, &picture, nb_buffer_get_image(buffer),
                                          stream->rois, stamp, elapsed, engine, error);
    gst_video_frame_unmap(&frame);
    return result;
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
    nb_attach_result(buffer, stream->last);

    const GstClockTime took = nb_timing_finish(&self->timing, stamp, started);
    GST_OBJECT_LOCK(self);
    nb_stats_add_classified(&self->stats, took, &engine);
    GST_OBJECT_UNLOCK(self);

    /* Someone who is teaching sees for themselves what is still missing. */
    if (!stream->taught)
        check_result(self, stream->last);
    if (follow_heap(stream))
        gst_base_transform_reconfigure_sink(GST_BASE_TRANSFORM(self));
    return GST_FLOW_OK;
}

static void reuse(GstNbClassify *self, GstBuffer *buffer, const NbStamp *stamp, gboolean late)
{
    g_autoptr(GstNbResult) result = nb_result_new_reused(self->stream.last, stamp);
    nb_attach_result(buffer, result);

    GST_OBJECT_LOCK(self);
    self->stats.reused++;
    self->stats.late += late;
    GST_OBJECT_UNLOCK(self);
    if (late)
        nb_timing_post_qos(&self->timing, buffer, stamp);
}

/* A crop can start, change or end from one buffer to the next, under the same caps. */
static gboolean can_reuse(const Stream *stream, GstBuffer *buffer)
{
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    const int width = crop ? (int)crop->width : stream->info.width;
    const int height = crop ? (int)crop->height : GST_VIDEO_INFO_FIELD_HEIGHT(&stream->info);
    return stream->last && width == stream->last->frame_width &&
           height == stream->last->frame_height;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer)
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
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_CORRUPTED)) {
        if (can_reuse(stream, buffer))
            reuse(self, buffer, &stamp, FALSE);
        return GST_FLOW_OK;
    }
    if (!can_reuse(stream, buffer))
        return classify(self, buffer, &stamp);
    const gboolean due =
        stamp.frame - stream->last->stamp.frame >= stream->config->options.interval;
    if (due && !nb_timing_is_late(&self->timing))
        return classify(self, buffer, &stamp);
    reuse(self, buffer, &stamp, due);
    return GST_FLOW_OK;
}

static void finalize(GObject *object)
{
    g_mutex_clear(&GST_NB_CLASSIFY(object)->settings.lock);
    nb_finalize_properties(object);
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
    nb_classify_settings_install(object_class, offsetof(GstNbClassify, settings));
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    g_object_class_install_property(
        object_class, PROP_STATS,
        g_param_spec_boxed("stats", "Statistics",
                           "Frames, each device's samples, times and latency since the start",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element_class, "Tile classifier", "Filter/Analyzer/Video",
        "Labels every tile, zone or region of a frame, on CPU threads and OpenCL", NB_AUTHOR);
    nb_add_video_pads(element_class, nb_caps_new_readable());

    GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS(klass);
    base_class->start = start;
    base_class->stop = stop;
    base_class->sink_event = sink_event;
    base_class->src_event = src_event;
    base_class->set_caps = set_caps;
    base_class->propose_allocation = propose_allocation;
    base_class->transform_ip = transform_ip;
}

static void gst_nb_classify_init(GstNbClassify *self)
{
    self->settings = (NbClassifySettings){GST_OBJECT(self),
                                          .engine = {.warn = warn_of_device, .warn_data = self}};
    g_mutex_init(&self->settings.lock);
    self->timing.element = GST_BASE_TRANSFORM(self);
    gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), TRUE);
}
