/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One call of the engine, as a job that any device can do a range of. */
#pragma once

#include "compute/job.h"
#include "engine/packed.h"
#include "engine/plan.h"

/* How many ready feature vectors make an item. */
#define NB_VECTORS_PER_ITEM 64

typedef enum NbTaskKind {
    NB_TASK_SAMPLES, /* Pixels -> features and, with a model, labels. */
    NB_TASK_BANDS,   /* Pixels -> the sums of each band. */
    NB_TASK_VECTORS, /* Features -> labels. */
} NbTaskKind;

/* A device that was given up may go on reading all of this but the caller's memory: the pixels,
 * `vectors` and `output`, which it touches only inside its fence. */
typedef struct NbTask {
    NbJob job;
    NbTaskKind kind;
    NbMeasuring measuring;
    NbNetworkUse network;
    NbPacked *model; /* May be NULL. */
    NbPlan plan;
    const float *vectors;
    gsize n_vectors;
    NbOutput output;
    gint64 *band_sums; /* [item][sum] */
    gsize band_room;
} NbTask;

NbTask *nb_task_new(void);
void nb_task_set_model(NbTask *task, NbModel *model);

/* Sets the job's items and their work, from the kind and what belongs to it. */
void nb_task_prepare(NbTask *task, NbTaskKind kind);

/* The samples of an item: the first, and how many. */
gsize nb_task_item_samples(const NbTask *task, guint item, gsize *first_sample);

/* Copy `n` columns of a sheet's results, or of features[feature][stride], to the output. */
void nb_task_emit_results(const NbTask *task, const float *sheet, gsize stride, gsize n,
                          gsize first_sample);
void nb_task_emit_features(const NbTask *task, const float *features, gsize stride, gsize n,
                           gsize first_sample);

/* Copies `n` of the task's vectors into features[feature][stride]. */
void nb_task_load_vectors(const NbTask *task, gsize first_sample, gsize n, float *features,
                          gsize stride);

static inline int nb_task_n_sums(const NbTask *task)
{
    return task->measuring.block_sums * task->measuring.block_columns * task->measuring.block_rows;
}

static inline gint64 *nb_task_band_sums(const NbTask *task, guint item)
{
    return task->band_sums + (gsize)item * nb_task_n_sums(task);
}
