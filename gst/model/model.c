/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model: its lifetime, its arrays, its checks, and its .nbm file. */
#include "model/model.h"

#include "model/metadata.h"
#include "model/names.h"
#include "model/shipped.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define N_TENSORS 21
#define VERSION_WITH_ALARM 2

const char *const nb_classifier_names[] = {"bayes", "rbf", "nearest", NULL};
const char *const nb_rbf_layer_names[] = {"pairs", "votes", "dense", NULL};

typedef struct CountedModel {
    NbModel model;
    gint references;
    char *key; /* Set while it is in `shared`. */
} CountedModel;

/* The table holds no references, so a count falls only under the lock. */
static GMutex shared_lock;
static GHashTable *shared;

/* Every array that a model may have, in the shape that its counts give it. */
static void list_tensors(const NbModel *model, NbTensor tensors[N_TENSORS])
{
    NbModel *m = (NbModel *)model;
    NbMixture *mix = &m->mixture;
    NbRbf *rbf = &m->rbf;
    const gboolean is_rbf = m->classifier == NB_CLASSIFIER_RBF;
    const gboolean dense = is_rbf && rbf->layer == NB_RBF_DENSE, paired = is_rbf && !dense;
    const guint64 classes = m->n_classes, gaussians = mix->n_gaussians;
    const guint64 centres = is_rbf ? rbf->n_centres : 0;
    const guint64 pairs = paired ? classes * (classes - 1) / 2 : 0;
    const guint64 ranks = paired && rbf->layer == NB_RBF_VOTES ? classes : 0;
    const NbDtype f32 = NB_DTYPE_F32, u32 = NB_DTYPE_U32;
    const NbTensor list[N_TENSORS] = {
        {"class_samples", NB_DTYPE_U64, &m->class_samples, 1, {classes}, TRUE},
        {"offset", f32, &m->offset, 1, {m->n_features}, TRUE},
        {"scale", f32, &m->scale, 1, {m->n_features}, TRUE},
        {"matrix", f32, &m->matrix, 2, {m->n_axes, m->n_features}, TRUE},
        {"mixture.counts", u32, &mix->counts, 1, {gaussians ? classes : 0}, FALSE},
        {"mixture.means", f32, &mix->means, 2, {gaussians, mix->n_axes}, FALSE},
        {"mixture.inverse_deviations",
         f32,
         &mix->inverse_deviations,
         2,
         {gaussians, mix->n_axes},
         FALSE},
        {"mixture.log_weights", f32, &mix->log_weights, 1, {gaussians}, FALSE},
        {"rbf.centres", f32, &rbf->centres, 2, {centres, m->n_axes}, FALSE},
        {"rbf.weights", f32, &rbf->weights, 2, {centres, dense ? classes : classes - 1}, FALSE},
        {"rbf.biases", f32, &rbf->biases, 1, {dense ? classes : pairs}, FALSE},
        {"rbf.counts", u32, &rbf->counts, 1, {paired ? classes : 0}, FALSE},
        {"rbf.slopes", f32, &rbf->slopes, 1, {pairs}, FALSE},
        {"rbf.intercepts", f32, &rbf->intercepts, 1, {pairs}, FALSE},
        {"rbf.ranks", u32, &rbf->ranks, 1, {ranks}, FALSE},
        {"nearest.cells", f32, &m->nearest.cells, 2, {m->nearest.n_cells, m->n_axes}, FALSE},
        {"nearest.weights", f32, &m->nearest.weights, 1, {m->nearest.n_cells}, FALSE},
        {"class_bias", f32, &m->class_bias, 1, {classes}, TRUE},
        {"novelty.levels", f32, &m->novelty_levels, 1, {m->n_bounds}, FALSE},
        {"novelty.bounds", f32, &m->novelty_bounds, 2, {classes, m->n_bounds}, FALSE},
        {"looks", NB_DTYPE_U8, &m->looks, 2, {NB_LOOK_STEPS, NB_LOOK_MEASURES}, TRUE},
    };

    memcpy(tensors, list, sizeof(list));
}

NbModel *nb_model_new(void)
{
    CountedModel *counted = g_new0(CountedModel, 1);

    counted->references = 1;
    counted->model.sharpness = 1;
    return &counted->model;
}

NbModel *nb_model_ref(NbModel *model)
{
    g_atomic_int_inc(&((CountedModel *)model)->references);
    return model;
}

/* TRUE if it was the last. */
static gboolean drop_reference(CountedModel *counted)
{
    if (!counted->key)
        return g_atomic_int_dec_and_test(&counted->references);
    g_mutex_lock(&shared_lock);
    const gboolean last = g_atomic_int_dec_and_test(&counted->references);

    if (last)
        g_hash_table_remove(shared, counted->key);
    g_mutex_unlock(&shared_lock);
    return last;
}

void nb_model_unref(NbModel *model)
{
    CountedModel *counted = (CountedModel *)model;
    NbTensor tensors[N_TENSORS];

    if (!model || !drop_reference(counted))
        return;
    list_tensors(model, tensors);
    for (guint i = 0; i < N_TENSORS; i++)
        g_free(nb_tensor_data(&tensors[i]));
    g_strfreev(model->classes);
    g_free(model->name);
    g_free(counted->key);
    g_free(counted);
}

static gboolean require(gboolean condition, const char *what, GError **error)
{
    return condition || nb_fail(error, NB_ERROR_INVALID, "the model is not valid: %s", what);
}

static gboolean is_positive(float value)
{
    return isfinite(value) && value > 0;
}

/* The part of nb_model_check() that looks at no array. */
static gboolean check_counts(const NbModel *model, GError **error)
{
    const NbMixture *mixture = &model->mixture;
    const NbAlarm *alarm = &model->alarm;

    if (!nb_metadata_check_recipe(&model->recipe, model->n_features, error) ||
        !nb_check_class_names(model->classes, error) ||
        !require(model->n_classes == g_strv_length(model->classes), "its classes are miscounted",
                 error) ||
        !require(model->n_axes >= 1 && model->n_axes <= model->n_features,
                 "it has no axes, or more than features", error) ||
        !require(mixture->n_axes <= model->n_axes && (mixture->n_axes || !mixture->n_gaussians),
                 "its mixture has no axes, or too many", error) ||
        !require(is_positive(model->sharpness), "its sharpness is not positive", error) ||
        !require(!alarm->n_peaks ||
                     (alarm->n_peaks <= NB_MAX_PEAKS && alarm->good < model->n_classes &&
                      is_positive(alarm->threshold)),
                 "its alarm's peaks, class or threshold are out of range", error))
        return FALSE;
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        return require(model->n_classes == 1 && model->nearest.n_cells && alarm->n_peaks &&
                           !mixture->n_gaussians,
                       "a memory needs one class, cells, an alarm and no Gaussians", error);
    if (model->classifier == NB_CLASSIFIER_BAYES)
        return require(mixture->n_gaussians > 0, "it has no Gaussians", error);
    return require(model->classifier == NB_CLASSIFIER_RBF && model->rbf.layer <= NB_RBF_DENSE,
                   "its classifier is not known", error) &&
           require(isfinite(model->rbf.gamma) && model->rbf.gamma >= 0 && isfinite(model->rbf.cost),
                   "its gamma or cost is negative or not finite", error);
}

static gboolean counts_add_up(const guint32 *counts, guint n, guint32 least, guint total)
{
    guint64 sum = 0;

    for (guint i = 0; i < n; i++) {
        if (counts[i] < least)
            return FALSE;
        sum += counts[i];
    }
    return sum == total;
}

static gboolean is_permutation(const guint32 *ranks, guint n)
{
    gboolean seen[NB_MAX_CLASSES] = {0};

    for (guint i = 0; i < n; i++) {
        if (ranks[i] >= n || seen[ranks[i]])
            return FALSE;
        seen[ranks[i]] = TRUE;
    }
    return TRUE;
}

static gboolean levels_ascend(const float *levels, guint n)
{
    for (guint i = 0; i < n; i++) {
        if (levels[i] <= (i ? levels[i - 1] : 0) || levels[i] > 1)
            return FALSE;
    }
    return TRUE;
}

gboolean nb_model_check(const NbModel *model, GError **error)
{
    const NbMixture *mixture = &model->mixture;
    const NbRbf *rbf = &model->rbf;
    const gboolean paired = model->classifier == NB_CLASSIFIER_RBF && rbf->layer != NB_RBF_DENSE;
    NbTensor tensors[N_TENSORS];

    if (!check_counts(model, error))
        return FALSE;
    list_tensors(model, tensors);
    for (guint i = 0; i < N_TENSORS; i++) {
        if (!nb_tensor_check(&tensors[i], error)) {
            g_prefix_error(error, "the model is not valid: ");
            return FALSE;
        }
    }
    return require(!model->offset == !model->scale, "it has only one of offset and scale", error) &&
           require(model->matrix || model->n_axes == model->n_features,
                   "it has fewer axes than features, but no matrix", error) &&
           require(!mixture->n_gaussians ||
                       counts_add_up(mixture->counts, model->n_classes, 1, mixture->n_gaussians),
                   "its Gaussians are miscounted", error) &&
           require(!paired || counts_add_up(rbf->counts, model->n_classes, 0, rbf->n_centres),
                   "its centres are miscounted", error) &&
           require(!paired || rbf->layer != NB_RBF_VOTES ||
                       is_permutation(rbf->ranks, model->n_classes),
                   "its ranks do not order its classes", error) &&
           require(levels_ascend(model->novelty_levels, model->n_bounds),
                   "its novelty levels do not ascend", error);
}

/* Between levels, and below the first, a bound is linear in the level's logarithm. */
void nb_model_novelty_bounds(const NbModel *model, double novelty, float *bounds)
{
    const float *levels = model->novelty_levels;
    guint upper = 0;

    if (!(novelty > 0) || model->n_bounds == 0) {
        for (guint c = 0; c < model->n_classes; c++)
            bounds[c] = INFINITY;
        return;
    }
    while (upper + 1 < model->n_bounds && (upper == 0 || levels[upper] < novelty))
        upper++;
    const guint lower = upper ? upper - 1 : 0;
    const double span = log((double)levels[upper] / levels[lower]);
    const double part = span > 0 ? MIN(log(novelty / levels[lower]) / span, 1) : 0;

    for (guint c = 0; c < model->n_classes; c++) {
        const float *own = model->novelty_bounds + (gsize)c * model->n_bounds;

        bounds[c] = (float)(own[lower] + part * ((double)own[upper] - own[lower]));
    }
}

/* Files */

static gboolean read_rbf(const NbSafetensors *file, NbRbf *rbf, GError **error)
{
    guint layer;

    if (!nb_metadata_get_choice(file, "layer", nb_rbf_layer_names, &layer, error))
        return FALSE;
    rbf->layer = layer;
    return nb_metadata_get_count(file, "n_centres", &rbf->n_centres, error) &&
           nb_metadata_get_float(file, "gamma", &rbf->gamma, error) &&
           nb_metadata_get_float(file, "cost", &rbf->cost, error);
}

static gboolean read_alarm(const NbSafetensors *file, NbAlarm *alarm, GError **error)
{
    return nb_metadata_get_count(file, "alarm_peaks", &alarm->n_peaks, error) &&
           nb_metadata_get_count(file, "alarm_good", &alarm->good, error) &&
           nb_metadata_get_float(file, "alarm_threshold", &alarm->threshold, error);
}

static gboolean read_metadata(const NbSafetensors *file, NbModel *model, GError **error)
{
    guint classifier;

    if (!nb_metadata_read(file, &nb_model_format, &model->recipe, &model->n_features,
                          &model->classes, error) ||
        !nb_metadata_get_choice(file, "classifier", nb_classifier_names, &classifier, error))
        return FALSE;
    model->n_classes = g_strv_length(model->classes);
    model->classifier = classifier;
    model->plain = nb_metadata_get_flag(file, "plain");
    return nb_metadata_get_count(file, "n_axes", &model->n_axes, error) &&
           nb_metadata_get_count(file, "n_gaussians", &model->mixture.n_gaussians, error) &&
           nb_metadata_get_count(file, "n_mixture_axes", &model->mixture.n_axes, error) &&
           nb_metadata_get_count(file, "n_bounds", &model->n_bounds, error) &&
           nb_metadata_get_float(file, "sharpness", &model->sharpness, error) &&
           (classifier != NB_CLASSIFIER_RBF || read_rbf(file, &model->rbf, error)) &&
           (classifier != NB_CLASSIFIER_NEAREST ||
            nb_metadata_get_count(file, "n_cells", &model->nearest.n_cells, error)) &&
           (!nb_safetensors_get(file, "alarm_peaks") || read_alarm(file, &model->alarm, error));
}

static JsonObject *make_metadata(const NbModel *model)
{
    JsonObject *metadata =
        nb_metadata_new(&nb_model_format, &model->recipe, model->n_features, model->classes);

    json_object_set_string_member(metadata, "classifier", nb_classifier_names[model->classifier]);
    nb_metadata_set_flag(metadata, "plain", model->plain);
    nb_metadata_set_count(metadata, "n_axes", model->n_axes);
    nb_metadata_set_count(metadata, "n_gaussians", model->mixture.n_gaussians);
    nb_metadata_set_count(metadata, "n_mixture_axes", model->mixture.n_axes);
    nb_metadata_set_count(metadata, "n_bounds", model->n_bounds);
    nb_metadata_set_float(metadata, "sharpness", model->sharpness);
    if (model->classifier == NB_CLASSIFIER_RBF) {
        json_object_set_string_member(metadata, "layer", nb_rbf_layer_names[model->rbf.layer]);
        nb_metadata_set_count(metadata, "n_centres", model->rbf.n_centres);
        nb_metadata_set_float(metadata, "gamma", model->rbf.gamma);
        nb_metadata_set_float(metadata, "cost", model->rbf.cost);
    }
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        nb_metadata_set_count(metadata, "n_cells", model->nearest.n_cells);
    if (model->alarm.n_peaks) {
        nb_metadata_set_count(metadata, "version", VERSION_WITH_ALARM);
        nb_metadata_set_count(metadata, "alarm_peaks", model->alarm.n_peaks);
        nb_metadata_set_count(metadata, "alarm_good", model->alarm.good);
        nb_metadata_set_float(metadata, "alarm_threshold", model->alarm.threshold);
    }
    return metadata;
}

static NbModel *read_model(const NbSafetensors *file, GError **error)
{
    g_autoptr(NbModel) model = nb_model_new();
    NbTensor tensors[N_TENSORS];

    if (!read_metadata(file, model, error) || !check_counts(model, error))
        return NULL;
    list_tensors(model, tensors);
    if (!nb_safetensors_load(file, tensors, N_TENSORS, error))
        return NULL;
    return nb_model_check(model, error) ? g_steal_pointer(&model) : NULL;
}

NbModel *nb_model_parse(const void *data, gsize size, GError **error)
{
    g_auto(NbSafetensors) file = {0};

    if (!nb_safetensors_parse(&file, data, size, nb_model_format.noun, error))
        return NULL;
    return read_model(&file, error);
}

gboolean nb_model_save(const NbModel *model, const char *path, GError **error)
{
    NbTensor tensors[N_TENSORS];

    if (!nb_model_check(model, error)) {
        g_prefix_error(error, "cannot write %s: ", path);
        return FALSE;
    }
    g_autoptr(JsonObject) metadata = make_metadata(model);

    list_tensors(model, tensors);
    return nb_metadata_save(path, &nb_model_format, metadata, &model->recipe, tensors, N_TENSORS,
                            error);
}

static char *name_of(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    char *dot = strrchr(base, '.');

    if (dot && dot != base)
        *dot = '\0';
    return g_utf8_make_valid(base, -1);
}

/* Changes whenever the file does. Time stamps alone are too coarse for that. */
static char *make_key(const char *path, const char *name, const NbSafetensors *file)
{
    const char *checksum = nb_safetensors_get(file, "checksum");
    struct stat info = {0};

    stat(path, &info);
    return g_strdup_printf("%s/%s/%" G_GSIZE_FORMAT "/%lld/%lld.%ld", name,
                           checksum ? checksum : "", file->size, (long long)info.st_ino,
                           (long long)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
}

static NbModel *find_locked(const char *key)
{
    NbModel *model = shared ? g_hash_table_lookup(shared, key) : NULL;

    return model ? nb_model_ref(model) : NULL;
}

/* A new reference to the living model that was shared under `key`, or NULL. */
static NbModel *find_shared(const char *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared_lock);

    return find_locked(key);
}

/* Takes a model that nobody else has, and returns it or one that was shared under `key` before. */
static NbModel *share(NbModel *model, const char *key)
{
    CountedModel *counted = (CountedModel *)model;

    g_mutex_lock(&shared_lock);
    NbModel *earlier = find_locked(key);

    if (!earlier) {
        if (!shared)
            shared = g_hash_table_new(g_str_hash, g_str_equal);
        counted->key = g_strdup(key);
        g_hash_table_insert(shared, counted->key, model);
    }
    g_mutex_unlock(&shared_lock);
    if (earlier)
        nb_model_unref(model);
    return earlier ? earlier : model;
}

static NbModel *load_path(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes =
        nb_safetensors_read(path, nb_model_format.noun, nb_model_format.max_size, error);
    g_auto(NbSafetensors) file = {0};

    if (!bytes || !nb_safetensors_parse(&file, g_bytes_get_data(bytes, NULL),
                                        g_bytes_get_size(bytes), nb_model_format.noun, error))
        return NULL;
    g_autofree char *name = name_of(path);
    g_autofree char *key = make_key(path, name, &file);
    NbModel *model = find_shared(key);

    if (model)
        return model;
    model = read_model(&file, error);
    if (!model)
        return NULL;
    model->name = g_steal_pointer(&name);
    return share(model, key);
}

NbModel *nb_model_load(const char *location, GError **error)
{
    /* A file of a shipped model's name comes first. */
    const gboolean is_path = strchr(location, '/') || g_file_test(location, G_FILE_TEST_IS_REGULAR);
    g_autofree char *shipped = is_path ? NULL : nb_shipped_path(location, "nbm");
    NbModel *model = load_path(shipped ? shipped : location, error);

    if (!model && !strpbrk(location, "/.") && !g_file_test(location, G_FILE_TEST_EXISTS)) {
        g_clear_error(error);
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED,
                    "no such file, and no shipped model has that name");
    }
    if (!model)
        g_prefix_error(error, "%s: ", shipped ? shipped : location);
    return model;
}
