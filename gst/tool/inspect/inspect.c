/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of teaching an inspection: parts, recipe, held-out scores, threshold and model. */
#include "tool/inspect/inspect.h"

#include "learn/threshold.h"
#include "tool/inspect/choose.h"
#include "tool/inspect/defects.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/table.h"

#include <math.h>

/* Masks are taken to show defects if one class has LEAST_GOOD_SHARE of their pixels, and enough
 * masks have only one value. */
#define LEAST_GOOD_SHARE 0.9
#define LEAST_PLAIN_SHARE 0.2
#define LEAST_PLAIN_MASKS 3
/* Without --auto, where the features are not given. */
#define DEFAULT_SETS "net"
#define DEFAULT_TILE_SIZE 16

typedef struct Job {
    NbTraining *training;
    NbInspection inspection;
    double false_alarms;
} Job;

void nb_inspect_options_add(NbInspectOptions *options, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"false-alarms", 0, 0, G_OPTION_ARG_STRING, (gpointer)&options->false_alarms,
         "Inspection: the share of good parts that may raise an alarm (default 0.01)", "P"},
        {"bad", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (gpointer)&options->bad,
         "Inspection: pictures of bad parts, which help to choose the features and the threshold",
         "SOURCE"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
}

static guint count_classes(const NbManifest *manifest)
{
    guint n = 0;

    for (guint c = 0; c < manifest->labels->n_classes; c++)
        n += !manifest->classes || manifest->classes->n_pixels[c] > 0;
    return n;
}

static gboolean shows_defects(const NbClasses *classes)
{
    return classes && nb_classes_background_share(classes) >= LEAST_GOOD_SHARE &&
           classes->n_plain_masks >= MAX(LEAST_PLAIN_SHARE * classes->n_masks, LEAST_PLAIN_MASKS);
}

gboolean nb_inspect_is_wanted(const NbInspectOptions *options, const NbManifest *manifest,
                              const NbClassifier *classifier, gboolean automatic)
{
    if (options->bad || options->false_alarms)
        return TRUE;
    if (classifier)
        return *classifier == NB_CLASSIFIER_NEAREST;
    return automatic && (count_classes(manifest) == 1 || shows_defects(manifest->classes));
}

static void print_outcome(const Job *job, const NbModel *model, const GArray *good,
                          const GArray *bad, gboolean is_one_part)
{
    const guint n_alarms = nb_scores_above(good, model->alarm.threshold);
    const guint n_caught = nb_scores_above(bad, model->alarm.threshold);

    if (model->classifier == NB_CLASSIFIER_NEAREST)
        nb_print("%s: a memory of %u cells; an anomaly above 1 is an alarm\n",
                 job->training->output, model->nearest.n_cells);
    else
        nb_print("%s: %u classes; an anomaly above 1 is an alarm\n", job->training->output,
                 model->n_classes);
    if (is_one_part)
        nb_print("  One part cannot show how good parts vary, so the share of false alarms is not "
                 "known.\n");
    else
        nb_print(
            "  Held out, %u of %u good parts alarm. Of new ones like them, at most %s will (95%% "
            "sure).\n",
            n_alarms, good->len, nb_format_share(nb_share_at_most(n_alarms, good->len)).text);
    if (job->false_alarms * (good->len + 1) < 1)
        nb_print("  So few cannot show %s%%, and the threshold is estimated from %s; "
                 "%.0f would.\n",
                 nb_format_number("%g", 100 * job->false_alarms).text,
                 bad->len ? "them and the bad ones" : "their spread", ceil(1 / job->false_alarms));
    if (bad->len > 0)
        nb_print("  %u of %u bad parts are caught, with an AUROC of %s. They helped to choose, so "
                 "check\n  with eval on others.\n",
                 n_caught, bad->len, nb_format_share(nb_auroc(good, bad)).text);
}

static gboolean fit_and_save(const Job *job, GError **error)
{
    const NbInspection *inspection = &job->inspection;
    g_autoptr(NbProgress) progress = nb_progress_new("Fitting", "steps", 2);
    g_autoptr(GArray) uncut = nb_specimen_scores(inspection->specimens, FALSE, FALSE, 0);

    nb_progress_update(progress, 0, "holding parts out");
    if (!nb_inspection_hold_out(inspection, error))
        return FALSE;
    nb_progress_update(progress, 1, NULL);
    g_autoptr(NbModel) model = nb_inspection_fit(inspection, error);
    const guint choice = nb_choose_peaks(inspection->specimens, NULL);
    g_autoptr(GArray) good = nb_specimen_scores(inspection->specimens, FALSE, FALSE, choice);
    g_autoptr(GArray) bad = nb_specimen_scores(inspection->specimens, TRUE, FALSE, choice);

    if (!model)
        return FALSE;
    nb_inspection_set_alarm(model, inspection->specimens, choice, job->false_alarms);
    if (!nb_model_save(model, job->training->output, error))
        return FALSE;
    print_outcome(job, model, good, bad, uncut->len == 1);
    return TRUE;
}

/* A feature file's groups are its parts. */
static gboolean train_on_numbers(Job *job, GError **error)
{
    if (!nb_training_read(job->training, error))
        return FALSE;
    g_autoptr(GArray) specimens = nb_specimens_new(job->training->examples->dataset);

    job->inspection.dataset = job->training->examples->dataset;
    job->inspection.specimens = specimens;
    return fit_and_save(job, error);
}

/* If the good pictures share one regions file, it applies to the bad ones too. */
static NbManifest *list_bad(const NbTraining *training, char *const *sources, GError **error)
{
    GStrv regions = training->source_options.regions;
    g_autoptr(NbInputFiles) inputs = nb_input_files_new();
    NbSourceOptions options = {.regions = regions && !regions[1] ? regions : NULL,
                               .labels = (char *[]){"bad", NULL},
                               .recipe = training->source_options.recipe};

    nb_input_files_add_all(inputs, sources);
    if (!nb_check_output(inputs, training->output, error))
        return NULL;
    NbManifest *manifest = nb_manifest_new(sources, &options, error);

    if (manifest)
        manifest->regions_last = TRUE;
    else
        g_prefix_error(error, "--bad: ");
    return manifest;
}

static void print_parts(const NbParts *parts, const GArray *specimens)
{
    guint counts[2][2] = {{0}}; /* [bad][copy] */

    for (guint i = 0; i < specimens->len; i++)
        counts[g_array_index(specimens, NbSpecimen, i).bad]
              [g_array_index(specimens, NbSpecimen, i).copy]++;
    nb_message("learning from %u good and %u bad parts, of %" G_GUINT64_FORMAT
               " pictures, and from %u altered copies",
               counts[FALSE][FALSE], counts[TRUE][FALSE],
               parts->n_seen[FALSE] + parts->n_seen[TRUE],
               counts[FALSE][TRUE] + counts[TRUE][TRUE]);
}

static gboolean set_default_recipe(NbRecipe *recipe, const NbRecipeText *typed, GError **error)
{
    if (typed->features || typed->network)
        return TRUE;
    if (!typed->tile_size)
        recipe->tile_size = DEFAULT_TILE_SIZE;
    return nb_recipe_parse_sets(recipe, DEFAULT_SETS, error);
}

static gboolean train_on_pictures(Job *job, char *const *bad_sources, gboolean automatic,
                                  GError **error)
{
    const NbTraining *training = job->training;
    const NbSourceOptions *options = &training->source_options;
    g_autoptr(NbManifest) bad = bad_sources ? list_bad(training, bad_sources, error) : NULL;
    NbRecipe recipe = options->recipe;

    if ((bad_sources && !bad) || !set_default_recipe(&recipe, &options->typed, error) ||
        !nb_recipe_check(&recipe, error))
        return FALSE;
    g_autoptr(NbParts) parts =
        nb_parts_read(training->manifest, bad, job->inspection.fit != NULL, options,
                      training->engine_options.params.n_threads, error);

    if (!parts)
        return FALSE;
    job->inspection.good = parts->good;
    if (automatic || (bad && !options->typed.features)) {
        if (!nb_choose_inspection(&recipe, parts, job->inspection, error))
            return FALSE;
        g_autofree char *chosen = nb_inspection_options(&recipe);

        nb_print("Chosen: %s %s--false-alarms %s\n", chosen,
                 job->inspection.fit ? "" : "--classifier nearest ",
                 nb_format_number("%g", job->false_alarms).text);
    }
    g_auto(NbMeasuredParts) measured =
        nb_parts_measure(parts, &recipe, FALSE, job->inspection.engine);

    print_parts(parts, measured.specimens);
    g_clear_pointer(&parts, nb_parts_free);
    job->inspection.dataset = measured.dataset;
    job->inspection.specimens = measured.specimens;
    return fit_and_save(job, error);
}

gboolean nb_inspect_train(const NbInspectOptions *options, NbTraining *training,
                          const NbClassifier *classifier, gboolean automatic, GError **error)
{
    const NbManifest *manifest = training->manifest;
    const gboolean pictures = nb_manifest_is_all_pictures(manifest);
    const guint n_classes = count_classes(manifest);
    const NbFitParams params = {.seed = training->source_options.seed,
                                .engine = training->engine_options.params};
    Job job = {training, {.data = &params}, NB_DEFAULT_FALSE_ALARMS};

    if (!nb_option_number("false-alarms", options->false_alarms, 1e-6, 0.5, &job.false_alarms,
                          error))
        return FALSE;
    if (classifier && *classifier != NB_CLASSIFIER_NEAREST)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--bad and --false-alarms go with --classifier nearest, or with none");
    if (training->plain || training->priors)
        return nb_fail(
            error, NB_ERROR_USAGE,
            "an inspection takes neither --plain nor --priors; --false-alarms sets its threshold");
    if (!manifest->classes && n_classes > 1)
        return nb_fail(error, NB_ERROR_USAGE,
                       "an inspection learns one class, but the sources have %u; give the good "
                       "parts with --label, and the others with --bad",
                       n_classes);
    if (manifest->classes && n_classes > 1 && !classifier &&
        training->source_options.recipe.scope == NB_SCOPE_WHOLE)
        return nb_fail(error, NB_ERROR_USAGE,
                       "a defect in a mask would be lost in a whole picture; use --scope tiles");
    if (options->bad && !pictures)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--bad goes with pictures, not with files of numbers");
    g_autoptr(NbEngine) engine = nb_engine_new(&params.engine, error);

    training->manifest->regions_last = TRUE;
    job.inspection.engine = engine;
    if (!classifier && pictures && n_classes > 1)
        job.inspection.fit = nb_fit_defects;
    return engine && (pictures ? train_on_pictures(&job, options->bad, automatic, error)
                               : train_on_numbers(&job, error));
}
