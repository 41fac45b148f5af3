/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `train` for a model that inspects parts, and has a threshold of its own. */
#pragma once

#include "tool/training.h"

/* Start from zero. */
typedef struct NbInspectOptions {
    char *false_alarms;
    GStrv bad;
} NbInspectOptions;

/* --false-alarms and --bad. */
void nb_inspect_options_add(NbInspectOptions *options, GOptionContext *context);

/* Whether the options and the listed sources ask for an inspection. `classifier` is NULL unless one
 * was named. */
gboolean nb_inspect_is_wanted(const NbInspectOptions *options, const NbManifest *manifest,
                              const NbClassifier *classifier, gboolean automatic);

/* Reads the listed sources, fits and saves the model, and says how well it does. */
gboolean nb_inspect_train(const NbInspectOptions *options, NbTraining *training,
                          const NbClassifier *classifier, gboolean automatic, GError **error);
