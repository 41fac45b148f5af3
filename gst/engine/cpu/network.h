/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixels -> a network's features, on this thread. */
#pragma once

#include "engine/panel.h"

typedef struct NbMap {
    NbRing ring;
    int next;      /* The first row that is not made yet. */
    int batch;     /* How many rows are made at once. */
    int first_row; /* The first of the panel's rows that may still need some. */
} NbMap;

/* A network on its way down a panel. It lives in the thread's scratch, so a thread has one. */
typedef struct NbNetworkRun {
    const NbNetworkUse *use;
    const NbPicture *picture;
    NbPanel panel;
    NbLook look;
    gboolean direct;
    guint8 *marks; /* A byte for each position of a row. */
    guint8 *mixed; /* Room for the mixed inputs of any layer's batch. */
    NbMap maps[NB_MAX_LAYERS + 1];
} NbNetworkRun;

/* Makes the cells of `row`. Rows come in the plan's order, up to `last`; `run` starts with no rows
 * in its panel. */
void nb_network_advance(NbNetworkRun *run, const NbNetworkUse *use, const NbPlan *plan,
                        const NbRow *row, const NbRow *last);

/* Fills the network's part of features[feature][stride], for `n` of that row's samples. Its rows
 * have room for NB_POOLED_SAMPLES more. */
void nb_network_features(const NbNetworkRun *run, const NbRow *row, int first, int n,
                         float *features, ptrdiff_t stride);
