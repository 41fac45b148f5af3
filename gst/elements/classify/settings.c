/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classifier's properties, and the files that they name. */
#include "elements/classify/settings.h"

#include "elements/properties.h"
#include "engine/regions.h"

#define DEFAULT_INTERVAL 1
#define DEFAULT_DEVICE "auto"
#define DEFAULT_DEVICE_SHARE 0.5

static const GEnumValue inference_regions[] = {
    {NB_INFERENCE_FULL_FRAME, "The whole frame, or its zones", "full-frame"},
    {NB_INFERENCE_ROI_LIST, "The regions of interest that were marked upstream", "roi-list"},
    {0},
};

static const GEnumValue splits[] = {
    {NB_SPLIT_LEARNED, "Keep learning each device's speed", "learned"},
    {NB_SPLIT_TWO_PHASE, "Learn the speeds afresh on each frame", "two-phase"},
    {NB_SPLIT_FIXED, "Give OpenCL exactly device-share", "fixed"},
    {0},
};

static const GEnumValue memories[] = {
    {NB_MEMORY_AUTO, "The device's fastest", "auto"},
    {NB_MEMORY_SVM_FINE, "Fine-grain shared virtual memory", "svm-fine"},
    {NB_MEMORY_SVM_COARSE, "Coarse-grain shared virtual memory", "svm-coarse"},
    {NB_MEMORY_BUFFER, "Plain OpenCL buffers", "buffer"},
    {0},
};

#define FIELD(name) (offset + offsetof(NbClassifySettings, name))

void nb_classify_settings_install(GObjectClass *class, gsize offset)
{
    const NbPropertyField fields[] = {
        {FIELD(model),
         g_param_spec_string("model", "Model",
                             "A model's path, or a shipped model's name. While playing, the thread "
                             "that sets it loads it; if that fails, the old model goes on",
                             NULL, NB_PARAM_PLAYING)},
        {FIELD(result_id), g_param_spec_string("result-id", "Result ID",
                                               "A name for this classifier's results, when a "
                                               "pipeline has several (default: the element's name)",
                                               NULL, NB_PARAM_PLAYING)},
        {FIELD(options.tile_size),
         g_param_spec_uint("tile-size", "Tile size",
                           "A tile's side in pixels, a multiple of 8. 0 uses the model's size; any "
                           "other costs accuracy",
                           0, NB_MAX_TILE_SIZE, 0, NB_PARAM_PLAYING)},
        {FIELD(options.interval),
         g_param_spec_uint(
             "inference-interval", "Inference interval",
             "Classify every Nth frame; the others repeat the last result, marked as reused", 1,
             G_MAXUINT, DEFAULT_INTERVAL, NB_PARAM_PLAYING)},
        {FIELD(options.change_threshold),
         g_param_spec_double("change-threshold", "Change threshold",
                             "A tile keeps its result until its pixels differ by this many grey "
                             "levels, on average, from when it was classified; 0 is off",
                             0, G_MAXUINT8, 0, NB_PARAM_PLAYING)},
        {FIELD(options.region),
         g_param_spec_enum("inference-region", "Inference region",
                           "Which parts of a frame are classified",
                           nb_register_enum("GstNbInferenceRegion", inference_regions),
                           NB_INFERENCE_FULL_FRAME, NB_PARAM_PLAYING)},
        {FIELD(object_class),
         g_param_spec_string(
             "object-class", "Object class",
             "With roi-list, a comma list of the region types to classify (default: all)", NULL,
             NB_PARAM_PLAYING)},
        {FIELD(zones),
         g_param_spec_string(
             "zones", "Zones",
             "A CSV or JSON file of named rectangles or polygons; only these are classified", NULL,
             NB_PARAM_PLAYING)},

        {FIELD(options.threshold),
         g_param_spec_double("threshold", "Threshold", "Below this confidence a sample is unknown",
                             0, 1, 0, NB_PARAM_PLAYING)},
        {FIELD(options.novelty),
         g_param_spec_double("novelty", "Novelty",
                             "Marks unusual tiles as unknown. At 0.01, about 1% of normal tiles "
                             "are marked too; 0 is off",
                             0, 1, 0, NB_PARAM_PLAYING)},
        {FIELD(options.smoothing),
         g_param_spec_double(
             "smoothing", "Smoothing",
             "Time constant, in seconds, over which each sample's probabilities are averaged", 0,
             G_MAXDOUBLE, 0, NB_PARAM_PLAYING)},
        {FIELD(options.probabilities),
         g_param_spec_boolean("probabilities", "Probabilities",
                              "Attach each sample's probability of every class", FALSE,
                              NB_PARAM_PLAYING)},

        {FIELD(engine.devices),
         g_param_spec_string("device", "Device",
                             "A comma list of cpu, opencl and opencl:N; auto is the CPU and every "
                             "OpenCL device that is not itself a CPU",
                             DEFAULT_DEVICE, NB_PARAM_READY)},
        {FIELD(engine.n_threads),
         g_param_spec_uint("n-threads", "Threads",
                           "CPU threads that work on a frame, the streaming thread included; 0 is "
                           "all that the process may use",
                           0, NB_MAX_THREADS, 0, NB_PARAM_READY)},
        {FIELD(engine.split),
         g_param_spec_enum("split", "Split", "How a frame is shared out among the devices",
                           nb_register_enum("GstNbSplit", splits), NB_SPLIT_LEARNED,
                           NB_PARAM_READY)},
        {FIELD(engine.device_share),
         g_param_spec_double("device-share", "Device share",
                             "With split=fixed, the part of the work that OpenCL gets", 0, 1,
                             DEFAULT_DEVICE_SHARE, NB_PARAM_READY)},
        {FIELD(engine.memory),
         g_param_spec_enum("memory", "Memory", "How frames reach OpenCL devices",
                           nb_register_enum("GstNbMemory", memories), NB_MEMORY_AUTO,
                           NB_PARAM_READY)},
        {0},
    };
    nb_install_properties(class, fields);
}

static void clear_config(gpointer data)
{
    NbClassifyConfig *config = data;
    g_clear_pointer(&config->packed, nb_packed_unref);
    g_clear_pointer(&config->model, nb_model_unref);
    g_clear_pointer(&config->zones, g_array_unref);
    g_free(config->result_id);
    g_strfreev(config->object_classes);
}

void nb_classify_config_unref(NbClassifyConfig *config)
{
    g_atomic_rc_box_release_full(config, clear_config);
}

/* A launch line cannot say NULL, so an empty string means the same. */
static gboolean is_set(const char *text)
{
    return text && *text;
}

static gboolean load_model(NbClassifyConfig *config, const NbClassifySettings *settings,
                           const char *changed, GError **error)
{
    NbModel *old = settings->config ? settings->config->model : NULL;
    if (!is_set(settings->model))
        return !old || nb_fail(error, NB_ERROR_USAGE, "a running classifier needs a model");
    config->model = old && !g_str_equal(changed, "model") ? nb_model_ref(old)
                                                          : nb_model_load(settings->model, error);
    if (!config->model)
        return FALSE;
    if (config->model->recipe.sets == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s was trained on a data file, so it cannot classify pictures",
                       settings->model);
    config->packed = nb_packed_get(config->model);
    return TRUE;
}

static gboolean load_zones(NbClassifyConfig *config, const NbClassifySettings *settings,
                           const char *changed, GError **error)
{
    GArray *old = settings->config ? settings->config->zones : NULL;
    if (!is_set(settings->zones))
        return TRUE;
    config->zones = old && !g_str_equal(changed, "zones")
                        ? g_array_ref(old)
                        : nb_regions_load(settings->zones, NB_REGIONS_ZONES, error);
    if (!config->zones)
        return FALSE;
    return !config->model || nb_regions_check((NbRegion *)config->zones->data, config->zones->len,
                                              &config->model->recipe, settings->zones, error);
}

/* Takes `config` over. With the lock. */
static void publish(NbClassifySettings *settings, NbClassifyConfig *config)
{
    G_GNUC_UNUSED g_autoptr(NbClassifyConfig) old = settings->config;
    GST_OBJECT_LOCK(settings->owner);
    settings->config = config;
    GST_OBJECT_UNLOCK(settings->owner);
}

/* With the lock. Of the files that are read already, only the property `changed` has its own read
 * again. */
static gboolean renew_config(NbClassifySettings *settings, const char *changed, GError **error)
{
    if (settings->options.region == NB_INFERENCE_ROI_LIST && is_set(settings->zones))
        return nb_fail(error, NB_ERROR_USAGE,
                       "zones and inference-region=roi-list each say what to classify; set one of "
                       "them, or use two classifiers");
    if (settings->options.tile_size != 0 && !nb_check_tile_size(settings->options.tile_size, error))
        return FALSE;

    g_autoptr(NbClassifyConfig) config = g_atomic_rc_box_new0(NbClassifyConfig);
    config->options = settings->options;
    config->result_id = is_set(settings->result_id) ? g_strdup(settings->result_id)
                                                    : gst_object_get_name(settings->owner);
    if (is_set(settings->object_class))
        config->object_classes = g_strsplit(settings->object_class, ",", -1);
    for (char **name = config->object_classes; name && *name; name++)
        g_strstrip(*name);
    if (!load_model(config, settings, changed, error) ||
        !load_zones(config, settings, changed, error))
        return FALSE;
    publish(settings, g_steal_pointer(&config));
    return TRUE;
}

gboolean nb_classify_settings_set(NbClassifySettings *settings, guint id, const GValue *value,
                                  GParamSpec *spec, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&settings->lock);
    GObject *object = G_OBJECT(settings->owner);
    g_auto(GValue) old = G_VALUE_INIT;
    nb_get_property(object, id, g_value_init(&old, spec->value_type), spec);
    nb_set_property(object, id, value, spec);
    if (!settings->config || renew_config(settings, spec->name, error))
        return TRUE;
    nb_set_property(object, id, &old, spec);
    return FALSE;
}

gboolean nb_classify_settings_start(NbClassifySettings *settings, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&settings->lock);
    return renew_config(settings, "", error);
}

void nb_classify_settings_stop(NbClassifySettings *settings)
{
    g_mutex_lock(&settings->lock);
    publish(settings, NULL);
    g_mutex_unlock(&settings->lock);
}

NbClassifyConfig *nb_classify_settings_poll(NbClassifySettings *settings,
                                            const NbClassifyConfig *known)
{
    GST_OBJECT_LOCK(settings->owner);
    NbClassifyConfig *config =
        settings->config == known ? NULL : g_atomic_rc_box_acquire(settings->config);
    GST_OBJECT_UNLOCK(settings->owner);
    return config;
}

NbEngine *nb_classify_settings_make_engine(NbClassifySettings *settings, GError **error)
{
    GST_OBJECT_LOCK(settings->owner);
    NbEngineParams params = settings->engine;
    g_autofree char *devices = is_set(params.devices) ? g_strdup(params.devices) : NULL;
    GST_OBJECT_UNLOCK(settings->owner);

    /* Without a lock, since a driver may take minutes. */
    params.devices = devices;
    return nb_engine_new(&params, error);
}
