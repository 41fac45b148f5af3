/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the engine is given, and what it gives back. */
#pragma once

#include "kernels/picture.h"
#include "model/recipe.h"

/* A rectangle to classify, inside its picture and with an even origin: see nb_area_clip(). It is
 * one sample for scope whole, and otherwise a grid of tiles from its top left. */
typedef struct NbArea {
    guint picture;
    NbRect rect;
    const guint8 *wanted; /* [sample]: 1, or 0 for NB_LABEL_SKIPPED. NULL: all. */
} NbArea;

/* Borrowed until the call returns. Samples count area by area, and in each row by row. */
typedef struct NbInput {
    const NbPicture *pictures;
    guint n_pictures;
    const NbArea *areas;
    guint n_areas;
    guint tile_size; /* 0: the recipe's. */
} NbInput;

/* The caller's arrays, one entry a sample. Any may be NULL. */
typedef struct NbOutput {
    gint16 *labels;       /* The likeliest class: no threshold or novelty is applied here. */
    float *confidence;    /* That class's probability. */
    float *distance;      /* To compare with nb_model_novelty_bounds(). */
    float *probabilities; /* [sample][class] */
    float *features;      /* [sample][feature] */
    guint8 *devices;      /* Who did it: an index into NbEngineStats.devices. */
} NbOutput;

#define NB_N_OUTPUT_ARRAYS 5

typedef struct NbOutputArray {
    guint8 *data;
    gsize sample_size;
} NbOutputArray;

typedef struct NbOutputArrays {
    NbOutputArray at[NB_N_OUTPUT_ARRAYS];
} NbOutputArrays;

/* An output's arrays but for the features, for what treats them all alike. */
static inline NbOutputArrays nb_output_arrays(const NbOutput *output, guint n_classes)
{
    return (NbOutputArrays){{
        {(guint8 *)output->labels, sizeof(gint16)},
        {(guint8 *)output->confidence, sizeof(float)},
        {(guint8 *)output->distance, sizeof(float)},
        {(guint8 *)output->probabilities, sizeof(float) * n_classes},
        {output->devices, sizeof(guint8)},
    }};
}

/* Clips `rect` to a picture of this size and moves its origin down to even, keeping its far edges.
 * FALSE if nothing is left. */
NB_API gboolean nb_area_clip(NbRect *rect, int width, int height);

/* How many samples the engine gives, skipped tiles included. */
NB_API gsize nb_area_n_samples(const NbArea *area, const NbInput *input, const NbRecipe *recipe);
NB_API gsize nb_input_n_samples(const NbInput *input, const NbRecipe *recipe);
