/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs models for the kernels, and shares the packed copies. */
#include "engine/packed.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* Enough groups of centres to fill a GPU. Part of the arithmetic: it fixes the order of sums. */
#define TARGET_GROUPS 64
#define LEAST_GROUP_BUNDLES 2
#define LEAST_MEMORY_BUNDLES 8

typedef union Word {
    float real;
    int whole;
} Word;

typedef struct Packer {
    const NbModel *model;
    NbScoring scoring;
    GArray *words;
} Packer;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *registry; /* NbModel -> NbPacked */

/* Appends zeros, aligned for a device's vector loads. The pointer lasts until the next call. */
static Word *reserve(Packer *packer, gsize n, int *offset)
{
    *offset = nb_ceil_div((int)packer->words->len, NB_BUNDLE) * NB_BUNDLE;
    g_array_set_size(packer->words, *offset + n);
    return &g_array_index(packer->words, Word, *offset);
}

static int add_rows(NbScoring *scoring, int n)
{
    scoring->n_rows += n;
    return scoring->n_rows - n;
}

static void pack_transform(Packer *packer)
{
    const NbModel *model = packer->model;
    NbScoring *scoring = &packer->scoring;
    const gsize n = model->n_features;
    Word *words = reserve(packer, 2 * n, &scoring->standard);

    for (gsize i = 0; i < n; i++) {
        words[2 * i].real = model->offset ? model->offset[i] : 0;
        words[2 * i + 1].real = model->scale ? model->scale[i] : 1;
    }
    scoring->row_standard = scoring->row_axes = add_rows(scoring, (int)n);
    if (!model->matrix)
        return;

    scoring->n_matrix_rows = nb_ceil_div(scoring->n_axes, NB_BUNDLE) * NB_BUNDLE;
    scoring->row_axes = add_rows(scoring, scoring->n_matrix_rows);
    words = reserve(packer, scoring->n_matrix_rows * n, &scoring->matrix);
    for (gsize row = 0; row < model->n_axes; row++) {
        for (gsize i = 0; i < n; i++)
            words[(row / NB_BUNDLE * n + i) * NB_BUNDLE + row % NB_BUNDLE].real =
                model->matrix[row * n + i];
    }
    words = reserve(packer, scoring->n_matrix_rows, &scoring->matrix_starts);
    for (int row = 0; row < scoring->n_matrix_rows; row++) {
        gsize start = row < scoring->n_axes ? 0 : n;

        while (start < n && model->matrix[row * n + start] == 0)
            start++;
        words[row].whole = (int)start;
    }
}

static void pack_mixture(Packer *packer)
{
    const NbMixture *mixture = &packer->model->mixture;
    NbScoring *scoring = &packer->scoring;
    const gsize n = mixture->n_axes;
    Word *words;

    if (mixture->n_gaussians == 0)
        return;
    scoring->n_mixture_axes = (int)n;
    scoring->row_gaussians = add_rows(scoring, (int)mixture->n_gaussians);
    scoring->row_distances = add_rows(scoring, scoring->n_classes);
    words = reserve(packer, scoring->n_classes + 1, &scoring->first_gaussians);
    for (int label = 0; label < scoring->n_classes; label++)
        words[label + 1].whole = words[label].whole + (int)mixture->counts[label];
    words = reserve(packer, mixture->n_gaussians * (1 + 2 * n), &scoring->gaussians);
    for (gsize g = 0; g < mixture->n_gaussians; g++) {
        words++->real = mixture->log_weights[g];
        for (gsize axis = 0; axis < n; axis++) {
            words++->real = mixture->means[g * n + axis];
            words++->real = mixture->inverse_deviations[g * n + axis];
        }
    }
}

static int n_owned_centres(const NbRbf *rbf, int label)
{
    if (rbf->layer == NB_RBF_DENSE)
        return label == 0 ? (int)rbf->n_centres : 0;
    return (int)rbf->counts[label];
}

/* Deals each class's bundles into groups; gives the number of bundles. */
static int pack_groups(Packer *packer)
{
    const NbRbf *rbf = &packer->model->rbf;
    NbScoring *scoring = &packer->scoring;
    const int size =
        MAX(nb_ceil_div((int)rbf->n_centres, NB_BUNDLE * TARGET_GROUPS), LEAST_GROUP_BUNDLES);
    int first_bundles[TARGET_GROUPS + 2 * NB_MAX_CLASSES + 1] = {0};
    Word *first_groups = reserve(packer, scoring->n_classes + 1, &scoring->first_groups);
    int n_groups = 0;

    for (int label = 0; label < scoring->n_classes; label++) {
        for (int left = nb_ceil_div(n_owned_centres(rbf, label), NB_BUNDLE); left > 0;
             left -= size) {
            first_bundles[n_groups + 1] = first_bundles[n_groups] + MIN(left, size);
            n_groups++;
        }
        first_groups[label + 1].whole = n_groups;
    }
    scoring->n_groups = n_groups;
    memcpy(reserve(packer, n_groups + 1, &scoring->first_bundles), first_bundles,
           (n_groups + 1) * sizeof(int));
    return first_bundles[n_groups];
}

/* Interleaves values[centre][width]. Each class starts a new bundle; spare centres weigh nothing.
 */
static void pack_bundles(Packer *packer, const float *values, gsize width, int n_bundles,
                         int *offset)
{
    Word *words = reserve(packer, n_bundles * width * NB_BUNDLE, offset);

    for (int label = 0; label < packer->scoring.n_classes; label++) {
        const int n = n_owned_centres(&packer->model->rbf, label);

        for (int centre = 0; centre < n; centre++) {
            for (gsize i = 0; i < width; i++)
                words[(centre / NB_BUNDLE * width + i) * NB_BUNDLE + centre % NB_BUNDLE].real =
                    *values++;
        }
        words += nb_ceil_div(n, NB_BUNDLE) * width * NB_BUNDLE;
    }
}

static void pack_rbf(Packer *packer)
{
    static const int logits[] = {[NB_RBF_PAIRS] = NB_LOGITS_PAIRS,
                                 [NB_RBF_VOTES] = NB_LOGITS_VOTES,
                                 [NB_RBF_DENSE] = NB_LOGITS_DENSE};
    const NbRbf *rbf = &packer->model->rbf;
    NbScoring *scoring = &packer->scoring;
    const gboolean dense = rbf->layer == NB_RBF_DENSE;
    const int n_classes = scoring->n_classes, n_bundles = pack_groups(packer);
    const gsize n_decisions = dense ? n_classes : n_classes * (n_classes - 1) / 2;
    Word *words;

    scoring->logits = logits[rbf->layer];
    scoring->exponent = (float)(-rbf->gamma / G_LN2);
    scoring->n_outputs = dense ? n_classes : n_classes - 1;
    scoring->row_partials = add_rows(scoring, scoring->n_groups * scoring->n_outputs);
    scoring->row_votes = add_rows(scoring, n_classes);
    pack_bundles(packer, rbf->centres, scoring->n_axes, n_bundles, &scoring->centres);
    pack_bundles(packer, rbf->weights, scoring->n_outputs, n_bundles, &scoring->weights);

    words = reserve(packer, 3 * n_decisions, &scoring->decisions);
    for (gsize i = 0; i < n_decisions; i++) {
        words[3 * i].real = rbf->biases[i];
        words[3 * i + 1].real = dense ? 0 : rbf->slopes[i];
        words[3 * i + 2].real = dense ? 0 : rbf->intercepts[i];
    }
    words = reserve(packer, n_classes, &scoring->tie_breaks);
    for (int label = 0; label < n_classes && rbf->layer == NB_RBF_VOTES; label++)
        words[label].real = (float)(NB_MAX_CLASSES - rbf->ranks[label]) / (NB_MAX_CLASSES + 1);
}

/* The last cell fills the last bundle. */
static void pack_nearest(Packer *packer)
{
    const NbNearest *nearest = &packer->model->nearest;
    NbScoring *scoring = &packer->scoring;
    const gsize n_axes = scoring->n_axes;
    const int n_bundles = nb_ceil_div((int)nearest->n_cells, NB_BUNDLE);
    Word *words;

    scoring->logits = NB_LOGITS_NONE;
    scoring->n_groups = MIN(nb_ceil_div(n_bundles, LEAST_MEMORY_BUNDLES), TARGET_GROUPS);
    scoring->row_partials = add_rows(scoring, scoring->n_groups);
    words = reserve(packer, scoring->n_groups + 1, &scoring->first_bundles);
    for (int group = 0; group <= scoring->n_groups; group++)
        words[group].whole = (int)((gint64)n_bundles * group / scoring->n_groups);
    words = reserve(packer, n_bundles * (n_axes + 2) * NB_BUNDLE, &scoring->centres);
    for (gsize i = 0; i < (gsize)n_bundles * NB_BUNDLE; i++) {
        const gsize cell = MIN(i, nearest->n_cells - 1);
        const float *place = nearest->cells + cell * n_axes;
        Word *column = words + i / NB_BUNDLE * (n_axes + 2) * NB_BUNDLE + i % NB_BUNDLE;

        for (gsize axis = 0; axis < n_axes; axis++) {
            column[axis * NB_BUNDLE].real = place[axis];
            column[n_axes * NB_BUNDLE].real =
                fmaf(place[axis], place[axis], column[n_axes * NB_BUNDLE].real);
        }
        column[(n_axes + 1) * NB_BUNDLE].real = nearest->weights[cell];
    }
}

static NbPacked *pack(NbModel *model)
{
    NbPacked *packed = g_new0(NbPacked, 1);
    const double n_axes = model->n_axes,
                 n_centres = model->classifier == NB_CLASSIFIER_RBF ? model->rbf.n_centres : 0;
    Packer packer = {
        .model = model,
        .scoring =
            {
                .n_features = (int)model->n_features,
                .n_axes = (int)model->n_axes,
                .n_classes = (int)model->n_classes,
                .sharpness = model->sharpness,
                .n_rows = NB_ROW_CLASSES + (int)model->n_classes,
            },
        .words = g_array_new(FALSE, TRUE, sizeof(Word)),
    };
    Word *biases;

    g_array_set_size(packer.words, sizeof(NbScoring) / sizeof(Word));
    biases = reserve(&packer, model->n_classes, &packer.scoring.class_bias);
    if (model->class_bias)
        memcpy(biases, model->class_bias, model->n_classes * sizeof(float));
    pack_transform(&packer);
    pack_mixture(&packer);
    if (model->classifier == NB_CLASSIFIER_RBF)
        pack_rbf(&packer);
    if (model->classifier == NB_CLASSIFIER_NEAREST)
        pack_nearest(&packer);
    memcpy(packer.words->data, &packer.scoring, sizeof packer.scoring);

    packed->model = nb_model_ref(model);
    packed->size = packer.words->len * sizeof(Word);
    packed->scoring = (NbScoring *)(gpointer)g_array_free(packer.words, FALSE);
    packed->operations = model->n_features * (model->matrix ? n_axes + 4 : 4) +
                         model->mixture.n_gaussians * (2.0 * model->mixture.n_axes + 12) +
                         n_centres * (n_axes + model->n_classes + 12) +
                         model->nearest.n_cells * (n_axes + 4) / 2 + 30.0 * model->n_classes;
    return packed;
}

static void destroy(NbPacked *packed)
{
    nb_model_unref(packed->model);
    g_free(packed->scoring);
    g_free(packed);
}

/* Takes a reference to the model's entry; where there is none, `fresh`, if any, becomes it. */
static NbPacked *share(NbModel *model, NbPacked *fresh)
{
    static guint64 last_serial;
    NbPacked *packed;

    pthread_mutex_lock(&registry_lock);
    if (!registry)
        registry = g_hash_table_new(NULL, NULL);
    packed = g_hash_table_lookup(registry, model);
    if (!packed && fresh) {
        packed = fresh;
        packed->serial = ++last_serial;
        g_hash_table_insert(registry, model, packed);
    }
    if (packed)
        packed->references++;
    pthread_mutex_unlock(&registry_lock);
    return packed;
}

NbPacked *nb_packed_get(NbModel *model)
{
    NbPacked *packed = share(model, NULL), *fresh;

    if (packed)
        return packed;
    /* Packed outside the lock, so that one stream's large model does not stall the others. */
    fresh = pack(model);
    packed = share(model, fresh);
    if (packed != fresh)
        destroy(fresh);
    return packed;
}

void nb_packed_unref(NbPacked *packed)
{
    gboolean last;

    pthread_mutex_lock(&registry_lock);
    last = --packed->references == 0;
    if (last)
        g_hash_table_remove(registry, packed->model);
    pthread_mutex_unlock(&registry_lock);
    if (last)
        destroy(packed);
}
