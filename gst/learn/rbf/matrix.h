/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Squared distances and the kernel matrix on the CPU, a block of samples against a block. */
#pragma once

#include "learn/samples.h"

#define NB_BLOCK_ROWS 256

/* Fills out[width] with a row minus the mean: distances between small numbers lose less. */
void nb_samples_centre(const NbSamples *samples, const float *row, float *out);

/* Whether, for this gamma, samples lie so far from the mean that distances by products and norms
 * would be too coarse; or they are portable. */
gboolean nb_samples_need_differences(const NbSamples *samples, double gamma);

/* Up to NB_BLOCK_ROWS centred rows, for one thread. Start from zero. */
typedef struct NbBlock {
    guint n;
    float *rows; /* [row][width] */
    float norms[NB_BLOCK_ROWS];
} NbBlock;

/* Sets row `n` of the block, which then ends with it. */
void nb_block_put(NbBlock *block, guint n, const NbSamples *samples, const float *row);
/* Makes the block the `n` samples from `first` on. */
void nb_block_fill(NbBlock *block, const NbSamples *samples, guint first, guint n);
void nb_block_clear(NbBlock *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbBlock, nb_block_clear)

/* Fills out[row of a][row of b] with exp(-gamma * squared distance). */
void nb_block_gaussians(const NbBlock *a, const NbBlock *b, const NbSamples *samples, double gamma,
                        float *out);

/* Fills matrix[sample][sample] likewise, or with squared `distances` fine enough for `gamma`. An
 * entry does not depend on the number of threads, nor on which other classes are present. */
void nb_matrix_fill(const NbSamples *samples, double gamma, gboolean distances, guint n_threads,
                    float *matrix);
