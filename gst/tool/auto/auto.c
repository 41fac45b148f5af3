/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps of --auto: groups, priors, recipe, and classifier. */
#include "tool/auto/auto.h"

#include "tool/auto/classifier.h"
#include "tool/auto/recipe.h"
#include "tool/sources/groups.h"

static gboolean choose_recipe(NbTraining *training, GError **error)
{
    NbFitParams params = nb_training_fit_params(training);
    g_autoptr(NbEngine) engine = nb_engine_new(&params.engine, error);

    if (!engine)
        return FALSE;
    params.progress = NULL;
    /* Whatever is wrong with the sources is said when they are read for the model. */
    nb_messages_mute(TRUE);
    g_autoptr(NbPool) pool =
        nb_pool_read(training->manifest, &training->source_options, params.engine.n_threads, error);
    const gboolean chosen =
        pool && nb_choose_recipe(&training->source_options, pool, engine, &params, error);

    nb_messages_mute(FALSE);
    return chosen && nb_print_flush(error);
}

gboolean nb_auto_read(NbTraining *training, NbClassifier *classifier, GError **error)
{
    if (training->plain)
        return nb_fail(error, NB_ERROR_USAGE, "--auto chooses a fit, so it cannot go with --plain");
    const NbManifest *manifest = training->manifest;
    const gboolean pictures = nb_manifest_is_all_pictures(manifest);
    NbRecipeText *typed = &training->source_options.typed;
    /* Pictures from one day look alike, so whole days are held out. */
    const gboolean by_day = pictures && !typed->group && nb_files_span_days(manifest->files);

    if (by_day) {
        typed->group = NB_DATE_PATTERN;
        nb_print("The paths have dates, so each day is checked against the others.\n");
    }
    /* How many examples a class has says nothing of how common it is. Masks do say that, but with
     * counted priors a rare class is hardly ever found. */
    if (!training->priors)
        training->priors = g_strdup(manifest->classes ? "root" : "equal");
    if ((manifest->labels->n_classes > 1 && pictures && !choose_recipe(training, error)) ||
        !nb_training_read(training, error))
        return FALSE;
    const NbDataset *dataset = training->examples->dataset;
    const NbFitParams params = nb_training_fit_params(training);

    if (dataset->n_classes == 1) {
        nb_print("With one class, --auto has nothing to compare.\n");
        return TRUE;
    }
    g_autofree char *recipe = nb_recipe_to_options(&dataset->recipe);

    if (classifier)
        *classifier = nb_choose_classifier(dataset, &params);
    nb_print("Chosen: %s%s--priors %s%s%s%s\n", recipe, *recipe ? " " : "", training->priors,
             classifier ? " --classifier " : "", classifier ? nb_classifier_names[*classifier] : "",
             by_day ? " --group '" NB_DATE_PATTERN "'" : "");
    return nb_print_flush(error);
}
