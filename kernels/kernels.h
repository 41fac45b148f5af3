/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of CPU kernels. Plain C fills it, and each instruction set overwrites what it has.
 * All give the same bits. */
#pragma once

#include "kernels/cpu.h"
#include "kernels/formulas/colour.h"
#include "kernels/formulas/scoring.h"
#include "kernels/formulas/sums.h"
#include "kernels/picture.h"

/* Rows of sums and features are read and written in whole vectors, of at most this many. */
#define NB_MAX_LANES 16
#define NB_MAX_BATCH 64

/* The bounds of an NbCellRun, in cells each way, within which its sums fit 32 bits. Its rows can be
 * read for at least the least width. */
#define NB_RUN_CELLS 64
#define NB_RUN_LEAST_CELLS 8

/* Blocks side by side that are a whole number of cells wide, and at least one cell high. */
typedef struct NbCellRun {
    int x, y, height;
    int n_blocks, block_cells;
    /* Addresses to prefetch, by plane, which advance by as much as is read. Walking down cells is
     * a pattern that the processor does not follow by itself. 0 is none. */
    uintptr_t ahead[3];
} NbCellRun;

/* Writes sums[sum][block]. */
typedef void (*NbCellsFunc)(const NbPlanes *planes, NbCellRun *run, int32_t (*sums)[NB_RUN_CELLS]);

/* Adds one block's part of a band to the pass's sums. */
typedef void (*NbBlockFunc)(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums);

/* Unpacks two rows of an even number of pixels; see nb_unpack_quad() for `rows`. */
typedef void (*NbUnpackFunc)(const NbPacking *packing, const uint8_t *const *rows, int width,
                             uint8_t *upper, uint8_t *lower, uint8_t *chroma);

/* Samples side by side; see NbLanes. */
typedef struct NbFeatureRun {
    int n_samples;
    const float *sums, *above, *below;
    ptrdiff_t stride;
    const float *centres_x;
    float centre_y, size[2];
    float *features;
    ptrdiff_t feature_stride;
} NbFeatureRun;

typedef struct NbKernels {
    NbUnpackFunc unpack;
    NbCellsFunc texture, detail;
    NbBlockFunc block[NB_N_PASSES]; /* But for NB_PASS_CELLS. */
    void (*to_floats)(int32_t (*sums)[NB_RUN_CELLS], int n_sums, int n_blocks, float *floats,
                      ptrdiff_t stride);
    void (*features)(const NbMeasuring *recipe, const NbCorrection *colour,
                     const NbFeatureRun *run);
    /* Scores `batch` samples into sheet[row][batch]. */
    void (*score)(const NbScoring *model, const float *features, ptrdiff_t feature_stride,
                  float *sheet);
    int batch;
} NbKernels;

/* `level` is one that nb_cpu_supports(). */
NB_API void nb_kernels_init(NbKernels *kernels, NbCpuLevel level);

/* The table for nb_cpu_level(). */
NB_API const NbKernels *nb_kernels(void);

void nb_kernels_init_c(NbKernels *kernels);
void nb_kernels_init_avx2(NbKernels *kernels);
void nb_kernels_init_avx512(NbKernels *kernels);
void nb_kernels_init_neon(NbKernels *kernels);

/* The reference kernels, for the shapes that a vector kernel leaves to them. */
void nb_unpack_c(const NbPacking *packing, const uint8_t *const *rows, int width, uint8_t *upper,
                 uint8_t *lower, uint8_t *chroma);
void nb_mode_c(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums);
void nb_gradient_c(const NbPlanes *planes, const NbBand *band, int block, int64_t *sums);

/* Writes `n` cells of one row of a block, from column `first`, side by side as NV12. */
NB_API void nb_gather_cells(const NbPlanes *planes, NbRect block, int first, int n, int row,
                            uint8_t *luma, uint8_t *chroma, ptrdiff_t stride);

/* Writes a rectangle with an even origin as NV12; odd sides are rounded up, within the picture. */
NB_API void nb_unpack_rect(const NbKernels *kernels, const NbPicture *picture, NbRect rect,
                           uint8_t *luma, uint8_t *chroma, ptrdiff_t stride);
