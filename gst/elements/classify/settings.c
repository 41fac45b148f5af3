/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of nbclassify, and the files that they name. */
#include "elements/classify/settings.h"

#include "elements/elements.h"
#include "engine/regions.h"

#define DEFAULT_INTERVAL 1
#define DEFAULT_DEVICE "auto"
#define DEFAULT_DEVICE_SHARE 0.5
#define MAX_THREADS 1024

enum {
    FULL_FRAME,
    ROI_LIST,
};

static const GEnumValue inference_regions[] = {
    {FULL_FRAME, "The whole frame, or its zones", "full-frame"},
    {ROI_LIST, "The regions of interest that were marked upstream", "roi-list"},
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

static void describe_what_to_classify(GParamSpec **specs)
{
    specs[NB_PROP_MODEL] = g_param_spec_string(
        "model", "Model",
        "A model's path, or a shipped model's name. While playing, the thread that sets it loads "
        "it; if that fails, the old model goes on",
        NULL, NB_PARAM_PLAYING);
    specs[NB_PROP_RESULT_ID] = g_param_spec_string(
        "result-id", "Result ID", "Tells this classifier's results apart (default: its name)", NULL,
        NB_PARAM_PLAYING);
    specs[NB_PROP_TILE_SIZE] = g_param_spec_uint(
        "tile-size", "Tile size",
        "Pixels, a multiple of 8; 0 is the model's own, and any other costs accuracy", 0,
        NB_MAX_TILE_SIZE, 0, NB_PARAM_PLAYING);
    specs[NB_PROP_INFERENCE_INTERVAL] =
        g_param_spec_uint("inference-interval", "Inference interval",
                          "Classify every Nth frame; the others carry the last result, as reused",
                          1, G_MAXUINT, DEFAULT_INTERVAL, NB_PARAM_PLAYING);
    specs[NB_PROP_INFERENCE_REGION] =
        g_param_spec_enum("inference-region", "Inference region", "What is classified",
                          g_enum_register_static("GstNbInferenceRegion", inference_regions),
                          FULL_FRAME, NB_PARAM_PLAYING);
    specs[NB_PROP_OBJECT_CLASS] = g_param_spec_string(
        "object-class", "Object class",
        "With roi-list, a comma list of the region types to classify (default: all)", NULL,
        NB_PARAM_PLAYING);
    specs[NB_PROP_ZONES] = g_param_spec_string(
        "zones", "Zones", "A CSV file of named rectangles or polygons; only these are classified",
        NULL, NB_PARAM_PLAYING);
}

static void describe_how_to_decide(GParamSpec **specs)
{
    specs[NB_PROP_THRESHOLD] =
        g_param_spec_double("threshold", "Threshold", "Below this confidence a sample is unknown",
                            0, 1, 0, NB_PARAM_PLAYING);
    specs[NB_PROP_NOVELTY] = g_param_spec_double(
        "novelty", "Novelty",
        "A sample less typical than all but this part of its class's held-out examples is "
        "unknown; 0 turns it off, and 0.01 is usual",
        0, 1, 0, NB_PARAM_PLAYING);
    specs[NB_PROP_SMOOTHING] = g_param_spec_double(
        "smoothing", "Smoothing",
        "Time constant, in seconds, over which each sample's probabilities are averaged", 0,
        G_MAXDOUBLE, 0, NB_PARAM_PLAYING);
}

static void describe_where_to_compute(GParamSpec **specs)
{
    specs[NB_PROP_DEVICE] = g_param_spec_string(
        "device", "Device",
        "A comma list of cpu, opencl and opencl:N; auto is the CPU and every OpenCL device that is "
        "not itself a CPU",
        DEFAULT_DEVICE, NB_PARAM_READY);
    specs[NB_PROP_N_THREADS] = g_param_spec_uint(
        "n-threads", "Threads",
        "CPU threads that work on a frame, the streaming thread included; 0 follows the affinity "
        "mask and the cgroup quota",
        0, MAX_THREADS, 0, NB_PARAM_READY);
    specs[NB_PROP_SPLIT] = g_param_spec_enum(
        "split", "Split", "How a frame is shared out among the devices",
        g_enum_register_static("GstNbSplit", splits), NB_SPLIT_LEARNED, NB_PARAM_READY);
    specs[NB_PROP_DEVICE_SHARE] = g_param_spec_double(
        "device-share", "Device share", "With split=fixed, the part of the work that OpenCL gets",
        0, 1, DEFAULT_DEVICE_SHARE, NB_PARAM_READY);
    specs[NB_PROP_MEMORY] = g_param_spec_enum("memory", "Memory", "How frames reach OpenCL devices",
                                              g_enum_register_static("GstNbMemory", memories),
                                              NB_MEMORY_AUTO, NB_PARAM_READY);
    specs[NB_PROP_STATS] = g_param_spec_boxed(
        "stats", "Statistics", "Frames, each device's samples, times and latency since the start",
        GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
}

void nb_settings_install(GObjectClass *object_class, GParamSpec **specs)
{
    describe_what_to_classify(specs);
    describe_how_to_decide(specs);
    describe_where_to_compute(specs);
    g_object_class_install_properties(object_class, NB_N_PROPS, specs);
}

/* A launch line cannot say NULL, so an empty string means the same. */
static const char *get_text(const GValue *value)
{
    const char *text = g_value_get_string(value);
    return text && *text ? text : NULL;
}

static GQuark *parse_object_classes(const char *list)
{
    if (!list)
        return NULL;
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    GQuark *quarks = g_new0(GQuark, g_strv_length(names) + 1);
    for (guint i = 0; names[i]; i++)
        quarks[i] = g_quark_from_string(g_strstrip(names[i]));
    return quarks;
}

static gboolean load_model(NbSettings *settings, const char *location, GError **error)
{
    if (!location)
        return TRUE;
    settings->model = nb_model_load(location, error);
    if (!settings->model)
        return FALSE;
    if (settings->model->recipe.sets == 0)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%s was trained on a data file, so it cannot classify pictures", location);
    return TRUE;
}

static gboolean load_files(NbSettings *settings, const GValue *values, const NbSettings *previous,
                           NbProperty changed, GError **error)
{
    if (previous && changed != NB_PROP_MODEL)
        settings->model = previous->model ? nb_model_ref(previous->model) : NULL;
    else if (!load_model(settings, get_text(&values[NB_PROP_MODEL]), error))
        return FALSE;
    if (previous && previous->model && !settings->model)
        return nb_fail(error, NB_ERROR_USAGE, "a running classifier needs a model");
    settings->packed = settings->model ? nb_packed_get(settings->model) : NULL;

    const char *path = get_text(&values[NB_PROP_ZONES]);
    if (!path)
        return TRUE;
    settings->zones = previous && changed != NB_PROP_ZONES
                          ? g_array_ref(previous->zones)
                          : nb_regions_load(path, NB_REGIONS_ZONES, error);
    if (!settings->zones)
        return FALSE;
    return !settings->model ||
           nb_regions_check((NbRegion *)settings->zones->data, settings->zones->len,
                            &settings->model->recipe, path, error);
}

static gboolean check_values(const NbSettings *settings, const GValue *values, GError **error)
{
    if (settings->roi_list && get_text(&values[NB_PROP_ZONES]))
        return nb_fail(error, NB_ERROR_USAGE,
                       "zones and inference-region=roi-list each say what to classify; set one of "
                       "them, or use two classifiers");
    return settings->tile_size == 0 || nb_check_tile_size(settings->tile_size, error);
}

NbSettings *nb_settings_new(const GValue *values, const char *name, const NbSettings *previous,
                            NbProperty changed, GError **error)
{
    const char *result_id = get_text(&values[NB_PROP_RESULT_ID]);
    g_autoptr(NbSettings) settings = g_atomic_rc_box_new(NbSettings);
    *settings = (NbSettings){
        .result_id = g_strdup(result_id ? result_id : name),
        .tile_size = g_value_get_uint(&values[NB_PROP_TILE_SIZE]),
        .interval = g_value_get_uint(&values[NB_PROP_INFERENCE_INTERVAL]),
        .roi_list = g_value_get_enum(&values[NB_PROP_INFERENCE_REGION]) == ROI_LIST,
        .object_classes = parse_object_classes(get_text(&values[NB_PROP_OBJECT_CLASS])),
        .threshold = (float)g_value_get_double(&values[NB_PROP_THRESHOLD]),
        .novelty = g_value_get_double(&values[NB_PROP_NOVELTY]),
        .smoothing = g_value_get_double(&values[NB_PROP_SMOOTHING]),
    };
    if (!check_values(settings, values, error) ||
        !load_files(settings, values, previous, changed, error))
        return NULL;
    return g_steal_pointer(&settings);
}

NbSettings *nb_settings_ref(NbSettings *settings)
{
    return g_atomic_rc_box_acquire(settings);
}

static void clear_settings(gpointer data)
{
    NbSettings *settings = data;
    g_clear_pointer(&settings->packed, nb_packed_unref);
    g_clear_pointer(&settings->model, nb_model_unref);
    g_clear_pointer(&settings->zones, g_array_unref);
    g_free(settings->result_id);
    g_free(settings->object_classes);
}

void nb_settings_unref(NbSettings *settings)
{
    g_atomic_rc_box_release_full(settings, clear_settings);
}

NbEngineParams nb_settings_get_engine_params(const GValue *values)
{
    return (NbEngineParams){
        .devices = get_text(&values[NB_PROP_DEVICE]),
        .n_threads = g_value_get_uint(&values[NB_PROP_N_THREADS]),
        .split = g_value_get_enum(&values[NB_PROP_SPLIT]),
        .device_share = g_value_get_double(&values[NB_PROP_DEVICE_SHARE]),
        .memory = g_value_get_enum(&values[NB_PROP_MEMORY]),
    };
}
