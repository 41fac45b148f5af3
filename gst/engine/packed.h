/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model packed into the one block of memory that the kernels read. */
#pragma once

#include "kernels/formulas/scoring.h"
#include "model/model.h"

/* Never changes; all streams that use a model share one. */
typedef struct NbPacked {
    NbModel *model;
    NbScoring *scoring;
    gsize size;
    guint64 serial;    /* No other in the process has it, so devices know their copies by it. */
    double operations; /* About how many multiply-adds a sample takes. */
    int references;    /* Under the registry's lock. */
} NbPacked;

/* Any thread may call these. */
NB_API NbPacked *nb_packed_get(NbModel *model);
NB_API void nb_packed_unref(NbPacked *packed);
