/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SOURCEs on the command line -> labelled features. */
#pragma once

#include "engine/engine.h"
#include "engine/image.h"
#include "model/dataset.h"

typedef enum NbAugment {
    NB_AUGMENT_FLIP = 1 << 0,
    NB_AUGMENT_SHIFT = 1 << 1,
    NB_AUGMENT_LIGHT = 1 << 2,
    NB_AUGMENT_CODEC = 1 << 3,
} NbAugment;

/* As typed, or NULL. */
typedef struct NbRecipeText {
    char *scope, *tile_size, *blocks, *features, *augment, *seed;
} NbRecipeText;

/* What the options below fill in. Start from NB_SOURCE_OPTIONS_INIT. */
typedef struct NbSourceOptions {
    /* Each is given once for all sources, or once for each source of pictures. */
    GStrv regions, masks, labels;
    char *classes;

    NbRecipe recipe;
    gboolean
        recipe_given; /* Then a .nbf with another recipe is refused; else it sets the recipe. */
    guint augment;    /* NbAugment flags */
    guint64 seed;
    NbRecipeText typed;

    /* No option: keeps the classes that a file lists and no sample has. */
    gboolean keep_empty_classes;
} NbSourceOptions;

#define NB_SOURCE_OPTIONS_INIT ((NbSourceOptions){.recipe = NB_RECIPE_DEFAULT})

void nb_source_options_clear(NbSourceOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbSourceOptions, nb_source_options_clear)

/* --regions, --masks, --classes and --label. `options` must outlive the context. */
void nb_source_options_add(NbSourceOptions *options, GOptionContext *context);

/* --scope, --tile-size, --blocks, --features, --augment and --seed. `eval` leaves these out,
 * and sets `recipe` and `recipe_given` from its model. */
void nb_recipe_options_add(NbSourceOptions *options, GOptionContext *context);

/* Where a sample came from. */
typedef struct NbOrigin {
    guint32 file;  /* An index into NbExamples.files. */
    guint32 frame; /* In a .nbf or LIBSVM file, the sample's number from 0. */
    NbRect rect;   /* In the upright picture; all 0 for a sample that came as numbers. */
} NbOrigin;

typedef struct NbExamples {
    NbDataset
        *dataset;      /* At least one sample, and one of each class unless `keep_empty_classes`. */
    GPtrArray *files;  /* NbMedia, as inputs.h has them. */
    NbOrigin *origins; /* [sample]; NULL unless asked for. */
    guint n_stills;    /* Images that were read. */
    guint64 n_frames;  /* Video frames that were measured. */
    guint n_unreadable; /* Each was named on standard error. */
    guint n_unmasked;   /* Images passed over for want of a mask. */
} NbExamples;

/* Reads and measures the NULL-terminated `sources`, with progress and warnings on standard error.
 * The same sources and options give the same samples in the same order, with the classes sorted.
 * A wrong mix of options is NB_ERROR_USAGE. */
NbExamples *nb_examples_read(char *const *sources, const NbSourceOptions *options, NbEngine *engine,
                             gboolean keep_origins, GError **error);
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
