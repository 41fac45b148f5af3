/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What train, tune and features share: their common options, and SOURCE... -o FILE -> examples.
 *
 *     g_auto(NbTraining) training = NB_TRAINING_INIT;
 *     nb_training_add_options(&training, context);
 *     nb_training_add_fit_options(&training, context);
 *     nb_training_parse(&training, context, argc, argv, error);
 *     nb_training_read(&training, error);
 */
#pragma once

#include "learn/fit.h"
#include "tool/engine-options.h"
#include "tool/print.h"
#include "tool/sources/examples.h"

typedef struct NbTraining {
    GStrv sources;
    char *output;
    NbSourceOptions source_options;
    NbEngineOptions engine_options;
    gboolean plain;
    char *typed_priors, *priors; /* The second is UTF-8. */

    NbManifest *manifest;
    NbExamples *examples;
    NbProgress *progress; /* Of the fit. */
    char *stage;
} NbTraining;

#define NB_TRAINING_INIT ((NbTraining){.source_options = NB_SOURCE_OPTIONS_INIT})

void nb_training_clear(NbTraining *training);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbTraining, nb_training_clear)

/* -o, and the options for sources, recipe and devices. */
void nb_training_add_options(NbTraining *training, GOptionContext *context);
/* --plain and --priors. */
void nb_training_add_fit_options(NbTraining *training, GOptionContext *context);

/* Also refuses an output that is missing, cannot be written, or is one of the inputs. */
gboolean nb_training_parse(NbTraining *training, GOptionContext *context, int argc, char **argv,
                           GError **error);

/* Sets `manifest`, unless it is set. */
gboolean nb_training_list(NbTraining *training, GError **error);

/* Sets that and `examples`, and says what they are. */
gboolean nb_training_read(NbTraining *training, GError **error);

/* They borrow from the training, and show progress and notices on standard error. */
NbFitParams nb_training_fit_params(NbTraining *training);
