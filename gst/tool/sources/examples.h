/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SOURCEs on the command line -> labelled features. */
#pragma once

#include "tool/sources/pictures.h"

typedef struct NbExamples {
    /* At least one sample, and one of each class unless `keep_empty_classes`. */
    NbDataset *dataset;
    const NbManifest *manifest; /* Borrowed. */
    NbOrigin *origins;          /* [sample]; NULL unless asked for. */
    NbPictureCounts counts;
} NbExamples;

/* Reads and measures the manifest's files, with progress and warnings on standard error.
 * The same sources and options give the same samples in the same order, with the classes sorted.
 * A wrong mix of options is NB_ERROR_USAGE. */
NbExamples *nb_examples_read(const NbManifest *manifest, const NbSourceOptions *options,
                             NbEngine *engine, gboolean keep_origins, GError **error);
void nb_examples_free(NbExamples *examples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbExamples, nb_examples_free)

/* Reads the pixels of these samples again, each file once; origins must have been kept. Entry i of
 * the array, which owns them, is the NbImage of samples[i], or NULL if it has none to be had. */
GPtrArray *nb_examples_cut(const NbExamples *examples, const gsize *samples, guint n_samples);

/* Says on standard error what was read and passed over, and how many samples each class got. */
void nb_examples_print_summary(const NbExamples *examples);

/* For commands that train: says so on standard error if clean stills alone were measured, without
 * --augment codec, by features that compression changes. */
void nb_examples_hint_codec(const NbExamples *examples, const NbSourceOptions *options);
