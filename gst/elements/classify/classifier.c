/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work of GstNbClassifier: the element's settings and labeller, on pictures in memory. */
#include "meta/classifier.h"
#include "elements/classify/labeller.h"
#include "elements/elements.h"
#include "meta/classifier-class.h"
#include "video/picture.h"

#define DEFAULT_FRAME_RATE 25

G_DECLARE_FINAL_TYPE(GstNbPluginClassifier, gst_nb_plugin_classifier, GST, NB_PLUGIN_CLASSIFIER,
                     GstNbClassifier)

struct _GstNbPluginClassifier {
    GstNbClassifier parent;
    NbClassifySettings settings;
    char *colorimetry;
    double frame_rate;

    GMutex lock;      /* Held by every call and every setter. */
    GError *refusal;  /* Of a property, until a call has reported it. */
    NbEngine *engine; /* Made by the first call, when the devices have been chosen. */
    NbLabeller *labeller;
    NbClassifyConfig *config;
    NbFormat format;
    guint64 next_frame, last_frame;
    GstNbResult *last; /* NULL if the next picture must be classified. */
};

G_DEFINE_FINAL_TYPE(GstNbPluginClassifier, gst_nb_plugin_classifier, GST_TYPE_NB_CLASSIFIER)

static void drop_engine(GstNbPluginClassifier *self)
{
    g_clear_pointer(&self->labeller, nb_labeller_free);
    g_clear_pointer(&self->engine, nb_engine_free);
    g_clear_pointer(&self->config, nb_classify_config_unref);
    g_clear_pointer(&self->last, gst_nb_result_unref);
}

static gboolean check_value(const GValue *value, const GParamSpec *spec, GError **error)
{
    GstVideoColorimetry colorimetry;
    if (g_str_equal(spec->name, "inference-region") &&
        g_value_get_enum(value) == NB_INFERENCE_ROI_LIST)
        return nb_fail(error, NB_ERROR_USAGE,
                       "a picture in memory has no regions of interest; use zones");
    if (g_str_equal(spec->name, "colorimetry") && g_value_get_string(value) &&
        !gst_video_colorimetry_from_string(&colorimetry, g_value_get_string(value)))
        return nb_fail(error, NB_ERROR_USAGE, "\"%s\" is not one such as bt601, bt709 or 1:4:0:0",
                       g_value_get_string(value));
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNbPluginClassifier *self = GST_NB_PLUGIN_CLASSIFIER(object);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_autoptr(GError) error = NULL;
    if (spec->flags & GST_PARAM_MUTABLE_READY)
        drop_engine(self);
    if (check_value(value, spec, &error))
        nb_classify_settings_set(&self->settings, id, value, spec, &error);
    if (error && !self->refusal)
        self->refusal = g_error_new(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
                                    "Keeping the old %s: %s", spec->name, error->message);
}

/* The library's callers know GStreamer's kinds of error, and not ours. */
static void recast(GError **error, GQuark domain, int code)
{
    if (error) {
        (*error)->domain = domain;
        (*error)->code = code;
    }
}

static gboolean start(GstNbClassifier *classifier, GError **error)
{
    NbClassifySettings *settings = &GST_NB_PLUGIN_CLASSIFIER(classifier)->settings;
    if (nb_classify_settings_start(settings, error) &&
        (settings->config->model || nb_fail(error, NB_ERROR_USAGE, "the model's name is empty")))
        return TRUE;
    recast(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ);
    return FALSE;
}

static gboolean follow_settings(GstNbPluginClassifier *self, GError **error)
{
    if (self->refusal) {
        g_propagate_error(error, g_steal_pointer(&self->refusal));
        return FALSE;
    }
    if (!self->engine) {
        self->engine = nb_classify_settings_make_engine(&self->settings, error);
        if (!self->engine) {
            recast(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS);
            return FALSE;
        }
        self->labeller = nb_labeller_new(self->engine);
    }
    NbClassifyConfig *config = nb_classify_settings_poll(&self->settings, self->config);
    if (config) {
        g_clear_pointer(&self->config, nb_classify_config_unref);
        g_clear_pointer(&self->last, gst_nb_result_unref);
        self->config = config;
        nb_labeller_configure(self->labeller, config, config->model);
    }
    return TRUE;
}

static GstNbResult *label(GstNbPluginClassifier *self, const NbPicture *picture, GError **error)
{
    const NbStamp stamp = {.frame = self->next_frame++, .pts = GST_CLOCK_TIME_NONE};
    const guint64 frames = stamp.frame - self->last_frame;
    if (self->last &&
        (picture->format != self->format || picture->width != self->last->frame_width ||
         picture->height != self->last->frame_height)) {
        g_clear_pointer(&self->last, gst_nb_result_unref);
        nb_labeller_forget(self->labeller);
    }
    if (self->last && frames < self->config->options.interval)
        return nb_result_new_reused(self->last, &stamp);

    NbEngineStats stats;
    g_clear_pointer(&self->last, gst_nb_result_unref);
    self->last = nb_labeller_run(self->labeller, picture, NULL, NULL, &stamp,
                                 (double)frames / self->frame_rate, &stats, error);
    self->last_frame = stamp.frame;
    self->format = picture->format;
    return self->last ? gst_nb_result_ref(self->last) : NULL;
}

static GstNbResult *classify(GstNbClassifier *classifier, GBytes *pixels, int width, int height,
                             int stride, const char *format, GError **error)
{
    GstNbPluginClassifier *self = GST_NB_PLUGIN_CLASSIFIER(classifier);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const NbRawPicture raw = {pixels, width, height, stride, format, self->colorimetry};
    NbPicture picture;
    if (!follow_settings(self, error))
        return NULL;
    if (!nb_picture_from_raw(&picture, &raw, error)) {
        recast(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT);
        return NULL;
    }
    GstNbResult *result = label(self, &picture, error);
    if (!result)
        recast(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED);
    return result;
}

static void warn_of_device(const char *message, gpointer self)
{
    g_message("nbclassify: %s", message);
}

static void finalize(GObject *object)
{
    GstNbPluginClassifier *self = GST_NB_PLUGIN_CLASSIFIER(object);
    drop_engine(self);
    nb_classify_settings_stop(&self->settings);
    g_clear_error(&self->refusal);
    g_mutex_clear(&self->settings.lock);
    g_mutex_clear(&self->lock);
    nb_finalize_properties(object);
}

#define FIELD(name) offsetof(GstNbPluginClassifier, name)

static void gst_nb_plugin_classifier_class_init(GstNbPluginClassifierClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    const NbPropertyField fields[] = {
        {FIELD(colorimetry),
         nb_param_spec_text("colorimetry", "Colorimetry",
                            "As in caps (default: GStreamer's for the format and size)",
                            NB_TEXT_OPTIONAL, NB_PARAM_PLAYING)},
        {FIELD(frame_rate),
         g_param_spec_double("frame-rate", "Frame rate",
                             "How many pictures make a second, for smoothing", G_MINFLOAT,
                             G_MAXFLOAT, DEFAULT_FRAME_RATE, NB_PARAM_PLAYING)},
        {0},
    };
    nb_classify_settings_install(object_class, FIELD(settings));
    nb_install_properties(object_class, fields);
    object_class->set_property = set_property;
    object_class->finalize = finalize;
    class->parent_class.start = start;
    class->parent_class.classify = classify;
}

static void gst_nb_plugin_classifier_init(GstNbPluginClassifier *self)
{
    self->settings = (NbClassifySettings){GST_OBJECT(self), .engine = {.warn = warn_of_device}};
    g_mutex_init(&self->settings.lock);
    g_mutex_init(&self->lock);
}
