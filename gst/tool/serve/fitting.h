/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One fit of a course's model to its examples. It runs on the fitting thread, and touches nothing
 * of a photo but its path, label, time and samples. */
#pragma once

#include "learn/fit.h"
#include "tool/serve/album.h"
#include "tool/serve/conf.h"

typedef struct NbFitting {
    NbKind kind;
    char *model_path;  /* Where it is saved. NULL fits nothing, and only gives thumbnails. */
    GPtrArray *photos; /* The examples, and then the moments to review. */
    guint n_examples;

    /* The results. With too few classes there is neither a model nor an error. */
    NbOpinion *opinions; /* [photo] */
    NbModel *model;
    GError *error;
    NbFitReport report;
    /* Whether the report means something: every class was held out by whole hours, or an anomaly
     * has enough pictures. */
    gboolean checked;
} NbFitting;

void nb_fitting_run(NbFitting *fitting);
