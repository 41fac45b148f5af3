/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the pool with one recipe, cross-validates a quick fit, and counts what it got right. */
#include "tool/auto/trial.h"

#include "learn/bayes/bayes.h"
#include "tool/sources/augment.h"
#include "tool/sources/groups.h"

/* By the manifest's classes: pixels, or whole samples. */
typedef struct Tally {
    guint64 right[NB_MAX_CLASSES], truth[NB_MAX_CLASSES], wrongly_given[NB_MAX_CLASSES];
} Tally;

typedef struct Measured {
    NbDataset *dataset;            /* Only with the classes that have samples. */
    guint8 labels[NB_MAX_CLASSES]; /* [its class]: the manifest's */
    GArray *origins;
    const NbMask **masks; /* [file] */
} Measured;

static void clear_measured(Measured *measured)
{
    nb_dataset_free(measured->dataset);
    g_array_unref(measured->origins);
    g_free((gpointer)measured->masks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measured, clear_measured)

static void measure(Measured *measured, const NbPool *pool, NbEngine *engine)
{
    NbDataset *dataset = measured->dataset;
    g_autoptr(NbBatch) batch = nb_batch_new(engine, dataset, measured->origins);
    guint32 next_group = 0;

    for (guint i = 0; i < pool->pictures->len; i++) {
        const NbPooled *pooled = &g_array_index(pool->pictures, NbPooled, i);
        NbAnnotated annotated = pooled->annotated;

        measured->masks[annotated.file] = &annotated.annotations->mask;
        annotated.first_group = next_group;
        next_group += annotated.annotations->regions->len;
        nb_batch_add(&annotated, batch);
        annotated.image = pooled->dim;
        annotated.augmented = TRUE;
        nb_batch_add(&annotated, batch);
    }
    nb_batch_flush(batch);
}

static void name_classes(Measured *measured, const NbDataset *all)
{
    NbDataset *dataset = measured->dataset;

    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint8 label = dataset->labels[i];

        dataset->labels[i] = nb_dataset_add_class(dataset, all->classes[label], NULL);
        measured->labels[dataset->labels[i]] = label;
    }
}

static void count_sample(Tally *tally, const Measured *measured, gsize sample, guint8 given)
{
    const NbOrigin *origin = &g_array_index(measured->origins, NbOrigin, sample);
    const NbMask *mask = measured->masks[origin->file];
    const NbRect rect = origin->rect;
    guint counts[NB_UNLABELLED + 1] = {0};

    if (!mask->labels) {
        const guint8 truth = measured->labels[measured->dataset->labels[sample]];
        const int weight =
            measured->dataset->recipe.scope == NB_SCOPE_TILES ? rect.width * rect.height : 1;

        tally->truth[truth] += weight;
        tally->right[truth] += truth == given ? weight : 0;
        return;
    }
    nb_mask_count(mask, rect, counts);
    for (guint c = 0; c < NB_MAX_CLASSES; c++) {
        tally->truth[c] += counts[c];
        (c == given ? tally->right : tally->wrongly_given)[given] += counts[c];
    }
}

/* Without masks, nothing counts as wrongly given, which makes the IoU a recall. */
static double mean_share(const Tally *tally)
{
    double sum = 0;
    guint n = 0;

    for (guint c = 0; c < NB_MAX_CLASSES; c++) {
        if (tally->truth[c] > 0) {
            sum += (double)tally->right[c] / (double)(tally->truth[c] + tally->wrongly_given[c]);
            n++;
        }
    }
    return sum / MAX(n, 1);
}

gboolean nb_trial_run(NbTrial *trial, const NbPool *pool, NbRecipe *recipe,
                      const NbSourceOptions *options, NbEngine *engine, const NbFitParams *params,
                      GError **error)
{
    const NbManifest *manifest = pool->manifest;
    g_auto(Measured) measured = {
        .dataset = nb_dataset_new(recipe, nb_recipe_n_features(recipe)),
        .origins = g_array_new(FALSE, FALSE, sizeof(NbOrigin)),
        .masks = g_new0(const NbMask *, manifest->files->len),
    };
    NbDataset *dataset = measured.dataset;
    Tally tallies[2] = {0};

    *trial = (NbTrial){0};
    measure(&measured, pool, engine);
    recipe->size = dataset->recipe.size;
    dataset->probing = !(options->augment & NB_AUGMENT_NIGHT);
    name_classes(&measured, manifest->labels);
    if (dataset->n_classes < 2)
        return TRUE;
    if (!nb_merge_groups(dataset, (const NbOrigin *)measured.origins->data, manifest->files,
                         options->typed.group, error))
        return FALSE;
    g_autoptr(NbModel) calibration = nb_model_new();
    g_autoptr(NbHoldout) holdout = nb_bayes_try(dataset, params, calibration);

    for (gsize i = 0; i < holdout->n; i++) {
        const gboolean dim = dataset->augmented[holdout->samples[i]] != 0;

        count_sample(&tallies[dim], &measured, holdout->samples[i],
                     measured.labels[nb_holdout_predict(holdout, i, calibration)]);
        trial->n_scored += !dim;
    }
    trial->clean = mean_share(&tallies[0]);
    trial->dim = mean_share(&tallies[1]);
    return TRUE;
}
