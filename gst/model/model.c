/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model in memory: its lifetime, its arrays and its checks. */
#include "model/metadata.h"
#include "model/model-private.h"
#include "model/names.h"

#include <math.h>
#include <string.h>

const char *const nb_classifier_names[] = {"bayes", "rbf", NULL};
const char *const nb_rbf_layer_names[] = {"pairs", "votes", "dense", NULL};

typedef struct CountedModel {
    NbModel model;
    gint references;
    char *key; /* Set while it is in `shared`. */
} CountedModel;

/* The table holds no references, so a count falls only under the lock. */
static GMutex shared_lock;
static GHashTable *shared;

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
    NbTensor tensors[NB_MODEL_N_TENSORS];

    if (!model || !drop_reference(counted))
        return;
    nb_model_list_tensors(model, tensors);
    for (guint i = 0; i < NB_MODEL_N_TENSORS; i++)
        g_free(nb_tensor_data(&tensors[i]));
    g_strfreev(model->classes);
    g_free(model->name);
    g_free(counted->key);
    g_free(counted);
}

static NbModel *find_locked(const char *key)
{
    NbModel *model = shared ? g_hash_table_lookup(shared, key) : NULL;

    return model ? nb_model_ref(model) : NULL;
}

NbModel *nb_model_find_shared(const char *key)
{
    g_mutex_lock(&shared_lock);
    NbModel *model = find_locked(key);

    g_mutex_unlock(&shared_lock);
    return model;
}

NbModel *nb_model_share(NbModel *model, const char *key)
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

void nb_model_list_tensors(const NbModel *model, NbTensor tensors[NB_MODEL_N_TENSORS])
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
    const NbTensor list[NB_MODEL_N_TENSORS] = {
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
        {"class_bias", f32, &m->class_bias, 1, {classes}, TRUE},
        {"novelty.levels", f32, &m->novelty_levels, 1, {m->n_bounds}, FALSE},
        {"novelty.bounds", f32, &m->novelty_bounds, 2, {classes, m->n_bounds}, FALSE},
    };

    memcpy(tensors, list, sizeof(list));
}

static gboolean require(gboolean condition, const char *what, GError **error)
{
    return condition || nb_fail(error, NB_ERROR_INVALID, "the model is not valid: %s", what);
}

static gboolean is_positive(float value)
{
    return isfinite(value) && value > 0;
}

gboolean nb_model_check_counts(const NbModel *model, GError **error)
{
    const NbMixture *mixture = &model->mixture;

    if (!nb_metadata_check_recipe(&model->recipe, model->n_features, error) ||
        !nb_check_class_names(model->classes, error) ||
        !require(model->n_classes == g_strv_length(model->classes), "its classes are miscounted",
                 error) ||
        !require(model->n_axes >= 1 && model->n_axes <= model->n_features,
                 "it has no axes, or more than features", error) ||
        !require(mixture->n_axes <= model->n_axes && (mixture->n_axes || !mixture->n_gaussians),
                 "its mixture has no axes, or too many", error) ||
        !require(is_positive(model->sharpness), "its sharpness is not positive", error))
        return FALSE;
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
    NbTensor tensors[NB_MODEL_N_TENSORS];

    if (!nb_model_check_counts(model, error))
        return FALSE;
    nb_model_list_tensors(model, tensors);
    for (guint i = 0; i < NB_MODEL_N_TENSORS; i++) {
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
