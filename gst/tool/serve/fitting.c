/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the photos that are new, fits a model with each recipe, and keeps the better. */
#include "tool/serve/fitting.h"

#include "learn/samples.h"
#include "model/names.h"
#include "tool/serve/measuring.h"
#include "tool/serve/normal.h"

#include <math.h>

/* This bounds the time of a fit to painted tiles. */
#define MOST_TILES 3000
/* The share of the samples that a later recipe must get right beyond an earlier one. */
#define LEAST_GAIN 0.02
#define LEAST_CHECKED_NORMALS 5

static NbPhoto *photo_at(const NbFitting *fitting, guint index)
{
    return fitting->photos->pdata[index];
}

/* While examples are few, altered copies show what may vary. All classes get them or none does,
 * or the model would tell the classes apart by their blur. */
static gboolean wants_copies(const NbFitting *fitting, guint index)
{
    const guint few[] = {[NB_KIND_STATE] = 100, [NB_KIND_COVERAGE] = 0, [NB_KIND_ANOMALY] = 20};

    return index < fitting->n_examples && fitting->n_examples <= few[fitting->kind];
}

static gsize count_originals(const NbDataset *samples)
{
    const guint8 *copy = memchr(samples->augmented, TRUE, samples->n_samples);

    return copy ? (gsize)(copy - samples->augmented) : samples->n_samples;
}

static gsize count_samples(const NbFitting *fitting, guint recipe)
{
    gsize n = 0;

    for (guint i = 0; i < fitting->n_examples; i++) {
        const NbDataset *samples = photo_at(fitting, i)->samples[recipe];

        n += samples ? samples->n_samples : 0;
    }
    return n;
}

/* Each hour is a group, so that every example is checked by a model of other hours. For an anomaly,
 * each picture is. */
static NbDataset *join_examples(NbFitting *fitting, const NbMeasurer *measurer, guint index)
{
    const NbRecipe *recipe = &measurer->recipes[index];
    g_autoptr(NbDataset) dataset = nb_dataset_new(recipe, nb_recipe_n_features(recipe));
    const gsize total = count_samples(fitting, index);
    const gboolean thins = fitting->kind == NB_KIND_COVERAGE && total > MOST_TILES;

    dataset->grouped = TRUE;
    for (guint i = 0; i < fitting->n_examples; i++) {
        const NbPhoto *photo = photo_at(fitting, i);
        const NbDataset *own = photo->samples[index];

        if (!own)
            continue;
        const gsize n_own = count_originals(own);
        gsize kept = wants_copies(fitting, i) ? own->n_samples : n_own;

        if (thins)
            kept = (kept * MOST_TILES + total - 1) / total;
        for (gsize k = 0; k < kept; k++) {
            /* From another start in each photo, or a fixed camera would give the same few tiles. */
            const gsize row = thins ? (nb_thin(k, kept, own->n_samples) + i) % own->n_samples : k;
            const int label =
                nb_dataset_add_class(dataset, own->classes[own->labels[row]], &fitting->error);

            if (label < 0)
                return NULL;
            nb_dataset_append(dataset, own->features + row * own->n_features, label,
                              fitting->kind == NB_KIND_ANOMALY
                                  ? dataset->n_samples - k % n_own
                                  : (gsize)photo->time / G_TIME_SPAN_HOUR,
                              own->augmented[row]);
        }
        nb_looks_join(&dataset->looks, own->looks);
    }
    nb_dataset_sort_classes(dataset);
    return g_steal_pointer(&dataset);
}

static gboolean spans_hours(const NbDataset *dataset)
{
    guint32 last_hour[NB_MAX_CLASSES];
    guint n_hours[NB_MAX_CLASSES] = {0}, n_spanning = 0;

    for (gsize i = 0; i < dataset->n_samples; i++) {
        const guint label = dataset->labels[i];

        if (n_hours[label] == 0 || last_hour[label] != dataset->groups[i])
            n_spanning += ++n_hours[label] == 2;
        last_hour[label] = dataset->groups[i];
    }
    return n_spanning == dataset->n_classes;
}

/* How often a class was clicked says nothing of how common it is, so the priors are equal. */
static NbModel *fit_one(NbFitting *fitting, const NbMeasurer *measurer, guint recipe,
                        NbFitReport *report)
{
    const NbFitParams params = {.priors = "equal", .engine.devices = "cpu"};
    g_autoptr(NbDataset) dataset = join_examples(fitting, measurer, recipe);

    if (dataset && dataset->n_classes > 0 && fitting->kind == NB_KIND_ANOMALY) {
        fitting->checked = fitting->n_examples >= LEAST_CHECKED_NORMALS;
        return nb_fit_normal(dataset, measurer->engine, report, &fitting->error);
    }
    if (!dataset || dataset->n_classes < 2)
        return NULL;
    fitting->checked = spans_hours(dataset);
    return nb_fit_bayes(dataset, &params, report, &fitting->error);
}

/* By two standard deviations, so that a few examples do not decide it by chance. */
static gboolean is_clearly_better(guint n_wrong, const NbFitReport *than)
{
    const double before = than->n_scored - than->n_right;

    return before - n_wrong > fmax(2 * sqrt(before + n_wrong), LEAST_GAIN * than->n_scored);
}

static NbModel *fit_best(NbFitting *fitting, const NbMeasurer *measurer)
{
    NbModel *best = fit_one(fitting, measurer, 0, &fitting->report);

    for (guint i = 1; i < measurer->n_recipes; i++) {
        NbFitReport report;

        if (!best || fitting->error || !fitting->checked || !is_clearly_better(0, &fitting->report))
            break;
        g_autoptr(NbModel) model = fit_one(fitting, measurer, i, &report);

        if (model && is_clearly_better(report.n_scored - report.n_right, &fitting->report)) {
            nb_model_unref(best);
            best = g_steal_pointer(&model);
            fitting->report = report;
        }
    }
    return best;
}

static void label_photos(NbFitting *fitting, NbEngine *engine)
{
    g_autoptr(GArray) features = g_array_new(FALSE, FALSE, sizeof(float));
    g_autofree gint16 *labels = g_new(gint16, fitting->photos->len);
    g_autofree float *confidences = g_new(float, fitting->photos->len);

    for (guint i = 0; i < fitting->photos->len; i++) {
        const NbDataset *samples = photo_at(fitting, i)->samples[0];

        if (samples)
            g_array_append_vals(features, samples->features, samples->n_features);
    }
    nb_engine_score(engine, fitting->model, (const float *)(gpointer)features->data,
                    features->len / fitting->model->n_features,
                    &(NbOutput){labels, .confidence = confidences});
    for (guint i = 0, row = 0; i < fitting->photos->len; i++) {
        if (!photo_at(fitting, i)->samples[0])
            continue;
        fitting->opinions[i].label = g_intern_string(fitting->model->classes[labels[row]]);
        fitting->opinions[i].confidence = confidences[row++];
    }
}

/* The model is read back, so that it shares its memory with the classifiers that load it. */
static void save_model(NbFitting *fitting, const NbModel *model)
{
    g_autofree char *folder = g_path_get_dirname(fitting->model_path);

    if (nb_make_folder(folder, &fitting->error) &&
        nb_model_save(model, fitting->model_path, &fitting->error))
        fitting->model = nb_model_load(fitting->model_path, &fitting->error);
}

void nb_fitting_run(NbFitting *fitting)
{
    g_autoptr(NbEngine) engine =
        nb_engine_new(&(NbEngineParams){.devices = "cpu"}, &fitting->error);
    NbMeasurer measurer = {fitting->kind, .engine = engine};

    fitting->opinions = g_new0(NbOpinion, fitting->photos->len);
    if (!engine ||
        (fitting->model_path && !nb_measurer_choose(&measurer, (NbPhoto **)fitting->photos->pdata,
                                                    fitting->n_examples, &fitting->error)))
        return;
    for (guint i = 0; i < fitting->photos->len; i++) {
        /* A moment is measured only where a model can then say what it shows. */
        const gboolean is_measured = i < fitting->n_examples || fitting->kind == NB_KIND_STATE;

        nb_measurer_run(is_measured ? &measurer : &(NbMeasurer){0}, photo_at(fitting, i),
                        wants_copies(fitting, i), &fitting->opinions[i]);
    }
    g_autoptr(NbModel) model = fitting->n_examples ? fit_best(fitting, &measurer) : NULL;

    if (model && !fitting->error)
        save_model(fitting, model);
    if (fitting->model && fitting->kind == NB_KIND_STATE)
        label_photos(fitting, engine);
}
