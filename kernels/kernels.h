/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of CPU kernels. Plain C fills it, and each instruction set overwrites what it has.
 * All give the same bits. */
#pragma once

#include "kernels/cpu.h"
#include "kernels/edges.h"
#include "kernels/formulas/scoring.h"
#include "kernels/formulas/sums.h"
#include "kernels/formulas/unpack.h"
#include "kernels/network.h"

/* Rows of sums and features are read and written in whole vectors, of at most this many. */
#define NB_MAX_LANES 16
#define NB_MAX_BATCH 64
#define NB_COMPARED_BYTES (4 * NB_MAX_LANES)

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

/* Samples side by side; see NbFeatureLanes. */
typedef struct NbFeatureRun {
    int n_samples;
    const float *sums, *above, *below;
    ptrdiff_t stride;
    const float *centres_x;
    float centre_y, size[2];
    float *features;
    ptrdiff_t feature_stride;
} NbFeatureRun;

/* Changes `n` values in each row. Bytes become (value * keep + add) / 256. Little-endian values of
 * 16 bits become (value * keep / 256 + add) & mask. `keep` is at most 256, and nothing overflows.
 */
typedef void (*NbBlendFunc)(uint8_t *rows, ptrdiff_t stride, int n_rows, const uint16_t *keep,
                            const uint16_t *add, int n, uint16_t mask);

/* The samples of one class in sequential minimal optimisation (SMO), as a multiple of NB_MAX_LANES.
 * The last two arrays hold 0 where beta can move that way, and else minus infinity. */
typedef struct NbSmoRun {
    unsigned first, n; /* `first` is only added to the index that is chosen. */
    float *slack;      /* y - f */
    const float *can_rise, *can_fall;
} NbSmoRun;

/* The least that 2 - 2K counts for, as between equal samples. */
#define NB_SMO_LEAST_CURVATURE 1e-7F

/* The greatest value so far, and the first index that has it. */
typedef struct NbMaximum {
    float value;
    unsigned index;
} NbMaximum;

/* A product of matrices is made in blocks of this size. */
#define NB_PRODUCT_ROWS 8
#define NB_PRODUCT_COLUMNS 16

typedef struct NbKernels {
    NbUnpackFunc unpack;
    /* Each pass has one of these two. */
    NbCellsFunc cells[NB_N_PASSES];
    NbBlockFunc block[NB_N_PASSES];
    void (*to_floats)(int32_t (*sums)[NB_RUN_CELLS], int n_sums, int n_blocks, float *floats,
                      ptrdiff_t stride);
    void (*features)(const NbMeasuring *recipe, const NbCorrection *colour,
                     const NbFeatureRun *run);
    /* Scores `batch` samples into sheet[row][batch]. */
    void (*score)(const NbScoring *model, const float *features, ptrdiff_t feature_stride,
                  float *sheet);
    int batch;

    /* A network's. The first makes `n` positions of a row of the first map. */
    void (*look)(const NbLook *look, const NbRing *ring, int x, int y, int n);
    void (*convolve)(const NbConvolution *work);
    void (*convolve_two_rows)(const NbConvolution *work); /* May be NULL; see winograd.h. */
    void (*pool)(const NbRing *ring, const NbTaps *across, int n, NbTaps down, float *features,
                 ptrdiff_t feature_stride);

    NbBlendFunc blend_8, blend_16;
    NbEdgeKernels edges;

    /* Adds up the absolute differences in each column of NB_CELL bytes, over at most as many rows.
     * `stride` is a multiple of NB_COMPARED_BYTES, and all of it is compared. */
    void (*compare)(const uint8_t *a, const uint8_t *b, ptrdiff_t stride, int n_rows,
                    uint16_t *sums);

    /* For fitting. The first turns products into squared distances. */
    void (*distances)(float *products, float norm, const float *norms, size_t n);
    /* out = exp(-gamma * distances), in place or not. */
    void (*gaussians)(float *out, const float *distances, float gamma, size_t n);
    void (*add_scaled)(float *sums, const float *terms, float factor, size_t n);
    /* Adds (term - origin)^2 to each sum. */
    void (*add_squares)(float *sums, const float *terms, float origin, size_t n);
    /* block[i][j] is the sum of rows[i][k * step] * panel[k][j], added in the order of k. */
    void (*multiply)(const float *const rows[NB_PRODUCT_ROWS], size_t step, const float *panel,
                     size_t n, float block[NB_PRODUCT_ROWS][NB_PRODUCT_COLUMNS]);
    /* Moves `step` from one sample's beta to another's, given their rows of the matrix, and looks
     * for the greatest slack that can rise. */
    void (*smo_move)(const NbSmoRun *run, const float *to, const float *from, float step,
                     NbMaximum *riser);
    /* Looks for the partner with which the riser, given its row and slack, gains most. Returns
     * the greatest difference in slack. */
    float (*smo_partner)(const NbSmoRun *run, const float *row, float slack, NbMaximum *partner);
} NbKernels;

/* `flags` are among those of nb_cpu_detect(). */
NB_API void nb_kernels_init(NbKernels *kernels, unsigned flags);

/* The table for nb_cpu_flags(). */
NB_API const NbKernels *nb_kernels(void);

void nb_kernels_init_c(NbKernels *kernels);
void nb_kernels_init_avx2(NbKernels *kernels);
void nb_kernels_init_avx512(NbKernels *kernels);
void nb_kernels_init_neon(NbKernels *kernels);
void nb_network_init_c(NbKernels *kernels);
void nb_network_init_avx2(NbKernels *kernels, bool has_dot);
void nb_network_init_avx512(NbKernels *kernels, bool has_dot);
void nb_network_init_neon(NbKernels *kernels, bool has_dot);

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

/* Writes the picture as the 8-bit NV12 that features are measured on, and returns a view of that
 * with the colour fields that now apply. `luma` takes `height` rows and `chroma` (height + 1) / 2;
 * `stride` is at least the width rounded up to even. */
NB_API NbPicture nb_picture_to_nv12(const NbPicture *picture, uint8_t *luma, uint8_t *chroma,
                                    ptrdiff_t stride);
