/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that train, tune and features have in common. */
#include "tool/job.h"

#include "base/save.h"
#include "base/text.h"
#include "tool/guard.h"
#include "tool/options.h"
#include "tool/print.h"

#define PERCENT 100

void nb_job_clear(NbJob *job)
{
    g_strfreev(job->sources);
    g_free(job->output);
    nb_source_options_clear(&job->source_options);
    nb_engine_options_clear(&job->engine_options);
    g_free(job->priors);
    nb_examples_free(job->examples);
    g_clear_pointer(&job->progress, nb_progress_free);
    g_free(job->stage);
    *job = NB_JOB_INIT;
}

void nb_job_add_options(NbJob *job, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&job->output, "The file to write",
         "FILE"},
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_add_main_entries(context, entries, NULL);
    nb_source_options_add(&job->source_options, context);
    nb_recipe_options_add(&job->source_options, context);
    nb_engine_options_add(&job->engine_options, context);
}

void nb_job_add_fit_options(NbJob *job, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"plain", 0, 0, G_OPTION_ARG_NONE, &job->plain,
         "The textbook classifier, on the features as they are", NULL},
        {"priors", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&job->priors,
         "How common each class is: counted (default), equal or NAME=P,...", "PRIORS"},
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_add_main_entries(context, entries, NULL);
}

static gboolean check_output(const NbJob *job, GError **error)
{
    g_autoptr(NbGuard) guard = nb_guard_new();

    if (!job->output)
        return nb_fail(error, NB_ERROR_USAGE, "-o FILE is needed: where to write the result");
    nb_guard_add_all(guard, job->sources);
    nb_guard_add_all(guard, job->source_options.regions);
    nb_guard_add_all(guard, job->source_options.masks);
    nb_guard_add(guard, job->source_options.classes);
    return nb_guard_check(guard, job->output, error) && nb_save_check(job->output, error);
}

gboolean nb_job_parse(NbJob *job, GOptionContext *context, int argc, char **argv, GError **error)
{
    job->sources = nb_options_parse(context, argc, argv, 1, G_MAXUINT, error);
    if (job->priors) {
        g_autofree char *typed = job->priors;

        job->priors = nb_text_from_name(typed);
    }
    return job->sources && check_output(job, error);
}

gboolean nb_job_read(NbJob *job, GError **error)
{
    g_autoptr(NbEngine) engine = nb_engine_new(&job->engine_options.params, error);

    if (!engine)
        return FALSE;
    job->examples = nb_examples_read(job->sources, &job->source_options, engine, FALSE, error);
    if (job->examples)
        nb_examples_print_summary(job->examples);
    return job->examples != NULL;
}

static void show_progress(const char *stage, double done, gpointer data)
{
    NbJob *job = data;

    if (g_strcmp0(stage, job->stage) != 0) {
        g_clear_pointer(&job->progress, nb_progress_free);
        g_free(job->stage);
        job->stage = g_strdup(stage);
        job->progress = nb_progress_new(job->stage, "percent", PERCENT);
    }
    nb_progress_update(job->progress, (guint64)(done * PERCENT), NULL);
}

static void show_notice(const char *message, gpointer data)
{
    nb_message("%s", message);
}

NbFitParams nb_job_fit_params(NbJob *job)
{
    return (NbFitParams){
        .plain = job->plain,
        .priors = job->priors,
        .seed = job->source_options.seed,
        .engine = job->engine_options.params,
        .progress = show_progress,
        .notice = show_notice,
        .data = job,
    };
}
