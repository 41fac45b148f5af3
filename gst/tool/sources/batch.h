/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures images through the engine, many small ones at a time, and keeps only their features. */
#pragma once

#include "engine/engine.h"
#include "model/dataset.h"
#include "tool/sources/annotated.h"

/* Where a sample came from. */
typedef struct NbOrigin {
    guint32 file;  /* An index into NbExamples.files. */
    guint32 frame; /* In a .nbf or LIBSVM file, the sample's number from 0. */
    NbRect rect;   /* In the upright picture; all 0 for a sample that came as numbers. */
} NbOrigin;

typedef struct NbBatch NbBatch;

/* Samples go to `dataset` in the order of their annotated images, and an NbOrigin for each to
 * `origins`, which may be NULL. All three are borrowed. */
NbBatch *nb_batch_new(NbEngine *engine, NbDataset *dataset, GArray *origins);

/* Drops what was not flushed. */
void nb_batch_free(NbBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbBatch, nb_batch_free)

/* Flushes when enough has come together. */
void nb_batch_add(NbBatch *batch, const NbAnnotated *annotated);
void nb_batch_flush(NbBatch *batch);
