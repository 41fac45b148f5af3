/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options of the support vector machine that `train` and `tune` share. */
#pragma once

#include "learn/rbf/rbf.h"

enum {
    NB_OPTION_COST,
    NB_OPTION_GAMMA,
    NB_OPTION_TRANSFORM,
    NB_OPTION_SOLVER,
    NB_OPTION_BUDGET,
    NB_OPTION_MEMORY,
    NB_N_RBF_OPTIONS,
};

/* Start from zero. */
typedef struct NbRbfOptions {
    NbRbfParams params;
    char *typed[NB_N_RBF_OPTIONS];
} NbRbfOptions;

/* `options` must last as long as the context. */
void nb_rbf_options_add(NbRbfOptions *options, GOptionContext *context);
void nb_rbf_options_clear(NbRbfOptions *options);

/* After parsing: fills in `params`, and refuses what does not go with the classifier or --plain. */
gboolean nb_rbf_options_read(NbRbfOptions *options, gboolean is_rbf, gboolean plain,
                             GError **error);

/* The value of --transform that gives a model like this one. */
const char *nb_rbf_transform_name(const NbModel *model);

/* Says on standard error which settings an rbf model has. */
void nb_rbf_print_summary(const NbModel *model);
