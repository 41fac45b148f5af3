/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify tune: labelled examples -> the rbf model whose settings a swarm found best. */
#include "tool/rbf/tune.h"

#include "base/save.h"
#include "tool/commands.h"
#include "tool/json.h"
#include "tool/options.h"
#include "tool/print.h"
#include "tool/program.h"
#include "tool/rbf/options.h"
#include "tool/rbf/plot.h"
#include "tool/training.h"

#include <glib/gstdio.h>

#define SUMMARY                                                                                    \
    "Searches the cost and gamma of rbf with a particle swarm, scoring each on held-out folds,\n"  \
    "and fits a model with the best. SOURCEs are as for train. Ctrl-C ends the search early."
#define EXAMPLES                                                                                   \
    "  nbclassify tune digits.libsvm -o digits.nbm --plot search.svg\n"                            \
    "  nbclassify tune land.nbf -o land.nbm --generations 40 --resume land.checkpoint"

typedef struct Tuning {
    NbTraining training;
    NbRbfOptions rbf;
    NbTuneParams params;
    char *classifier, *particles, *generations, *folds, *resume, *plot;
    gboolean json;
    char *checkpoint;
    NbProgress *progress;
} Tuning;

static void tuning_clear(Tuning *tuning)
{
    nb_training_clear(&tuning->training);
    nb_rbf_options_clear(&tuning->rbf);
    g_free(tuning->classifier);
    g_free(tuning->particles);
    g_free(tuning->generations);
    g_free(tuning->folds);
    g_free(tuning->resume);
    g_free(tuning->plot);
    g_free(tuning->checkpoint);
    g_clear_pointer(&tuning->progress, nb_progress_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tuning, tuning_clear)

static gboolean read_count(const char *option, const char *text, guint most, guint *count,
                           GError **error)
{
    gint64 value = 0;
    const gboolean valid = nb_option_integer(option, text, 1, most, &value, error);

    *count = value;
    return valid;
}

static gboolean check_options(Tuning *tuning, GError **error)
{
    NbTuneParams *params = &tuning->params;

    if (!nb_option_choice("classifier", tuning->classifier, (const char *[]){"rbf", NULL},
                          &(int){0}, error) ||
        !read_count("particles", tuning->particles, NB_MAX_FITS, &params->n_particles, error) ||
        !read_count("generations", tuning->generations, NB_MAX_FITS, &params->n_generations,
                    error) ||
        !read_count("folds", tuning->folds, NB_DEFAULT_FOLDS, &params->n_folds, error) ||
        !nb_rbf_options_read(&tuning->rbf, TRUE, tuning->training.plain, error))
        return FALSE;
    if (tuning->rbf.params.settings.cost && tuning->rbf.params.settings.gamma)
        return nb_fail(error, NB_ERROR_USAGE,
                       "--cost and --gamma leave nothing to search; use train --classifier rbf");
    if (!g_strcmp0(tuning->resume, tuning->training.output) ||
        !g_strcmp0(tuning->plot, tuning->training.output))
        return nb_fail(error, NB_ERROR_USAGE, "--resume and --plot each need a file of their own");
    if (tuning->plot && !g_str_has_suffix(tuning->plot, ".svg"))
        return nb_fail(error, NB_ERROR_USAGE, "--plot writes SVG, so its name must end in .svg");
    return !tuning->plot || nb_save_check(tuning->plot, error);
}

static gboolean parse(Tuning *tuning, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"particles", 0, 0, G_OPTION_ARG_STRING, (gpointer)&tuning->particles,
         "Models to try in each generation (default " G_STRINGIFY(NB_DEFAULT_PARTICLES) ")", "N"},
        {"generations", 0, 0, G_OPTION_ARG_STRING, (gpointer)&tuning->generations,
         "How many generations to run (default " G_STRINGIFY(NB_DEFAULT_GENERATIONS) ")", "N"},
        {"folds", 0, 0, G_OPTION_ARG_STRING, (gpointer)&tuning->folds,
         "How many of the 5 folds score a fit (default: enough for 4,000 samples)", "N"},
        {"resume", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&tuning->resume,
         "Keep a checkpoint in this file, and resume from it if it exists", "FILE"},
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&tuning->plot, "Draw the search",
         "FILE.svg"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &tuning->json, "Print the search as JSON", NULL},
        {"classifier", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, (gpointer)&tuning->classifier,
         NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        nb_options_new("SOURCE... -o MODEL", SUMMARY, EXAMPLES, NULL);

    nb_training_add_options(&tuning->training, context);
    nb_training_add_fit_options(&tuning->training, context);
    nb_rbf_options_add(&tuning->rbf, context);
    g_option_context_add_main_entries(context, entries, NULL);
    return nb_training_parse(&tuning->training, context, argc, argv, error) &&
           check_options(tuning, error);
}

static char *describe(const NbAttempt *attempt)
{
    return g_strdup_printf("%.2f%% at cost %.4g, gamma %.4g", 100 * attempt->score.accuracy,
                           attempt->settings.cost, attempt->settings.gamma);
}

static void show_progress(const NbSearch *search, gboolean generation_over, gpointer data)
{
    Tuning *tuning = data;
    g_autofree char *best = describe(search->best);

    if (!tuning->progress)
        tuning->progress =
            nb_progress_new("Searching", "fits", nb_search_size(search) - search->n_resumed);
    if (generation_over)
        nb_message("generation %u of %u, %.1f s: best %s", search->n_done / search->n_particles,
                   search->n_generations, search->seconds, best);
    nb_progress_update(tuning->progress, search->n_done - search->n_resumed, best);
}

/* A checkpoint that was not asked for lies beside the model, and lasts until the search is over. */
static NbSearch *search_settings(Tuning *tuning, NbRbfFit *fit, GError **error)
{
    NbTuneParams *params = &tuning->params;
    const char *output = tuning->training.output;

    if (tuning->resume)
        tuning->checkpoint = g_strdup(tuning->resume);
    else if (!g_file_test(output, G_FILE_TEST_EXISTS) ||
             g_file_test(output, G_FILE_TEST_IS_REGULAR))
        tuning->checkpoint = g_strconcat(output, ".checkpoint", NULL);
    params->checkpoint = tuning->checkpoint;
    params->resume = tuning->resume && g_file_test(tuning->resume, G_FILE_TEST_EXISTS);
    params->progress = show_progress;
    params->interrupted = nb_interrupted;
    params->data = tuning;
    if (tuning->resume && !params->resume)
        nb_message("%s does not exist yet, so the search starts afresh", tuning->resume);
    nb_catch_interrupts();
    return nb_tune(fit, params, error);
}

static void add_attempt(JsonBuilder *json, const char *name, const NbSearch *search,
                        const NbAttempt *attempt)
{
    nb_json_begin_object(json, name);
    nb_json_add_int(json, "generation", (attempt - search->attempts) / search->n_particles);
    nb_json_add_double(json, "cost", attempt->settings.cost);
    nb_json_add_double(json, "gamma", attempt->settings.gamma);
    nb_json_add_double(json, "accuracy", attempt->score.accuracy);
    json_builder_end_object(json);
}

static void print_json(const Tuning *tuning, const NbSearch *search, const NbModel *model)
{
    g_autoptr(JsonBuilder) json = json_builder_new();

    json_builder_begin_object(json);
    nb_json_add_string(json, "model", tuning->training.output);
    add_attempt(json, "best", search, search->best);
    nb_json_add_string(json, "transform", nb_rbf_transform_name(model));
    nb_json_add_int(json, "centres", model->rbf.n_centres);
    nb_json_add_int(json, "particles", search->n_particles);
    nb_json_add_int(json, "generations", search->n_generations);
    nb_json_add_int(json, "folds", search->n_folds);
    nb_json_add_int(json, "fits", search->n_done);
    nb_json_add_int(json, "resumed", search->n_resumed);
    nb_json_add_boolean(json, "interrupted", search->n_done < nb_search_size(search));
    nb_json_add_double(json, "seconds", search->seconds);
    nb_json_begin_array(json, "devices");
    for (guint i = 0; i < search->workers->len; i++) {
        const NbWorkerReport *worker = &g_array_index(search->workers, NbWorkerReport, i);

        nb_json_begin_object(json, NULL);
        nb_json_add_string(json, "name", worker->name);
        nb_json_add_int(json, "fits", worker->n_fits);
        nb_json_add_boolean(json, "lost", worker->lost);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    nb_json_begin_array(json, "history");
    for (guint i = 0; i < nb_search_size(search); i++) {
        if (search->attempts[i].done)
            add_attempt(json, NULL, search, &search->attempts[i]);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
    nb_json_print(json);
}

static gboolean write_results(Tuning *tuning, NbRbfFit *fit, const NbSearch *search, GError **error)
{
    const gboolean complete = search->n_done == nb_search_size(search);
    g_autoptr(NbModel) model = NULL;
    g_autofree char *best = NULL;

    g_clear_pointer(&tuning->progress, nb_progress_free);
    if (!complete && tuning->checkpoint)
        nb_message("stopped after %u of %u fits; to go on, repeat the command with --resume %s",
                   search->n_done, nb_search_size(search), tuning->checkpoint);
    if (!search->best)
        return nb_fail(error, NB_ERROR_FAILED, "no fit was done, so no model is written");
    model = nb_rbf_fit_finish(fit, NULL, error);
    if (!model || !nb_model_save(model, tuning->training.output, error) ||
        (tuning->plot && !nb_search_plot(search, tuning->training.output, tuning->plot, error)))
        return FALSE;
    if (complete && !tuning->resume && tuning->checkpoint)
        g_unlink(tuning->checkpoint);

    nb_rbf_print_summary(model);
    best = describe(search->best);
    if (tuning->json)
        print_json(tuning, search, model);
    else
        nb_print("%s: %u classes; the best of %u fits has a held-out accuracy of %s\n",
                 tuning->training.output, model->n_classes, search->n_done, best);
    return TRUE;
}

gboolean nb_run_tune(int argc, char **argv, NbRecruitFunc *recruit, GError **error)
{
    g_auto(Tuning) tuning = {.training = NB_TRAINING_INIT, .params.recruit = recruit};
    g_autoptr(NbRbfFit) fit = NULL;
    g_autoptr(NbSearch) search = NULL;
    NbFitParams params;

    if (!parse(&tuning, argc, argv, error) || !nb_training_read(&tuning.training, error))
        return FALSE;
    params = nb_training_fit_params(&tuning.training);
    fit = nb_rbf_fit_new(tuning.training.examples->dataset, &params, &tuning.rbf.params, error);
    search = fit ? search_settings(&tuning, fit, error) : NULL;
    return search && write_results(&tuning, fit, search, error);
}

gboolean nb_command_tune(int argc, char **argv, GError **error)
{
    return nb_run_tune(argc, argv, NULL, error);
}
