/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What train, tune and features share: their common options, and SOURCE... -o FILE -> examples.
 *
 *     g_auto(NbJob) job = NB_JOB_INIT;
 *     nb_job_add_options(&job, context);
 *     nb_job_add_fit_options(&job, context);
 *     nb_job_parse(&job, context, argc, argv, error) && nb_job_read(&job, error)
 */
#pragma once

#include "learn/fit.h"
#include "tool/engine-options.h"
#include "tool/progress.h"
#include "tool/sources/examples.h"

typedef struct NbJob {
    GStrv sources;
    char *output;
    NbSourceOptions source_options;
    NbEngineOptions engine_options;
    gboolean plain;
    char *priors;

    NbExamples *examples;
    NbProgress *progress; /* Of the fit. */
    char *stage;
} NbJob;

#define NB_JOB_INIT ((NbJob){.source_options = NB_SOURCE_OPTIONS_INIT})

void nb_job_clear(NbJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbJob, nb_job_clear)

/* -o, and the options for sources, recipe and devices. */
void nb_job_add_options(NbJob *job, GOptionContext *context);
/* --plain and --priors. */
void nb_job_add_fit_options(NbJob *job, GOptionContext *context);

/* Also refuses an output that is missing, cannot be written, or is one of the inputs. */
gboolean nb_job_parse(NbJob *job, GOptionContext *context, int argc, char **argv, GError **error);

/* Sets `examples`, and says what they are. */
gboolean nb_job_read(NbJob *job, GError **error);

/* They borrow from the job, and show progress and notices on standard error. */
NbFitParams nb_job_fit_params(NbJob *job);
