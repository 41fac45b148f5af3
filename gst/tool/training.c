/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that train, tune and features have in common. */
#include "tool/training.h"

#include "base/save.h"
#include "base/text.h"
#include "tool/options.h"
#include "tool/paths.h"
#include "tool/print.h"
#include "tool/sources/range.h"

#define PERCENT 100

void nb_training_clear(NbTraining *training)
{
    g_strfreev(training->sources);
    g_free(training->priors);
    nb_examples_free(training->examples);
    g_clear_pointer(&training->manifest, nb_manifest_free);
    g_clear_pointer(&training->progress, nb_progress_free);
    g_free(training->stage);
    *training = NB_TRAINING_INIT;
}

void nb_training_add_options(NbTraining *training, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&training->output, "The file to write",
         "FILE"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
    nb_source_options_add(&training->source_options, context);
    nb_recipe_options_add(&training->source_options, context);
    nb_engine_options_add(&training->engine_options, context);
}

void nb_training_add_fit_options(NbTraining *training, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"plain", 0, 0, G_OPTION_ARG_NONE, &training->plain,
         "Fit textbook naive Bayes, or LIBSVM's SVM, with no transform or calibration", NULL},
        {"priors", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&training->typed_priors,
         "How common each class is: counted (default), equal, root or NAME=P,...", "PRIORS"},
        G_OPTION_ENTRY_NULL,
    };

    nb_options_add(context, entries);
}

static gboolean check_output(const NbTraining *training, GError **error)
{
    g_autoptr(NbInputFiles) input_files = nb_input_files_new();

    if (!training->output)
        return nb_fail(error, NB_ERROR_USAGE, "-o FILE is needed: where to write the result");
    nb_input_files_add_all(input_files, training->sources);
    nb_input_files_add_all(input_files, training->source_options.regions);
    nb_input_files_add_all(input_files, training->source_options.masks);
    nb_input_files_add(input_files, training->source_options.classes);
    nb_input_files_add(input_files, training->source_options.typed.network);
    return nb_check_output(input_files, training->output, error) &&
           nb_save_check(training->output, error);
}

gboolean nb_training_parse(NbTraining *training, GOptionContext *context, int argc, char **argv,
                           GError **error)
{
    training->sources = nb_options_parse(context, argc, argv, 1, G_MAXUINT, error);
    if (training->typed_priors)
        training->priors = nb_text_from_name(training->typed_priors);
    return training->sources && check_output(training, error);
}

gboolean nb_training_list(NbTraining *training, GError **error)
{
    if (!training->manifest)
        training->manifest = nb_manifest_new(training->sources, &training->source_options, error);
    if (training->manifest)
        nb_find_range(training->manifest, &training->source_options);
    return training->manifest != NULL;
}

gboolean nb_training_read(NbTraining *training, GError **error)
{
    g_autoptr(NbEngine) engine = nb_engine_new(&training->engine_options.params, error);

    if (!engine || !nb_training_list(training, error))
        return FALSE;
    training->examples =
        nb_examples_read(training->manifest, &training->source_options, engine, FALSE, error);
    if (training->examples)
        nb_examples_print_summary(training->examples);
    return training->examples != NULL;
}

static void show_progress(const char *stage, double done, gpointer data)
{
    NbTraining *training = data;

    if (g_strcmp0(stage, training->stage) != 0) {
        g_clear_pointer(&training->progress, nb_progress_free);
        g_free(training->stage);
        training->stage = g_strdup(stage);
        training->progress = nb_progress_new(training->stage, "percent", PERCENT);
    }
    nb_progress_update(training->progress, (guint64)(done * PERCENT), NULL);
}

static void show_notice(const char *message, gpointer data)
{
    nb_message("%s", message);
}

NbFitParams nb_training_fit_params(NbTraining *training)
{
    return (NbFitParams){
        .plain = training->plain,
        .priors = training->priors,
        .seed = training->source_options.seed,
        .engine = training->engine_options.params,
        .progress = show_progress,
        .notice = show_notice,
        .data = training,
    };
}
