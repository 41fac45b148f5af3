/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Annotated images -> the samples of a dataset. */
#pragma once

#include "engine/engine.h"
#include "model/dataset.h"
#include "tool/sources/annotated.h"

/* Where a sample came from. */
typedef struct NbOrigin {
    guint32 file;  /* An index into NbManifest.files. */
    guint32 frame; /* In a .nbf or LIBSVM file, the sample's number from 0. */
    NbRect rect;   /* In the upright picture; all 0 for a sample that came as numbers. */
} NbOrigin;

/* Images that the engine measures in one go. Only their features are kept, in their order. */
typedef struct NbBatch NbBatch;

/* Borrows all. `origins`, which may be NULL, gets an NbOrigin for each sample. A network's size, if
 * the dataset's recipe leaves it open, is set to suit the first samples. */
NbBatch *nb_batch_new(NbEngine *engine, NbDataset *dataset, GArray *origins);
void nb_batch_free(NbBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbBatch, nb_batch_free)

/* An NbAnnotatedFunc, whose data is the batch. The samples are all there only after a flush. */
void nb_batch_add(const NbAnnotated *annotated, gpointer data);
void nb_batch_flush(NbBatch *batch);
