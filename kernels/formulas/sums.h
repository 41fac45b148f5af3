/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The integer sums that each pass over the pixels makes for a block, the features that come of
 * them, and how a recipe lays both out. */
#pragma once

#include "kernels/formulas/dialect.h"

typedef enum NbSet {
    NB_SET_MODE,
    NB_SET_MEAN,
    NB_SET_TEXTURE,
    NB_SET_DETAIL,
    NB_SET_GRADIENT,
    NB_SET_CONTEXT,
    NB_SET_POSITION,
    NB_SET_NET, /* These two come of a network, not of sums. */
    NB_SET_NET_LARGE,
    NB_N_SETS,
} NbSet;

typedef enum NbPass {
    NB_PASS_TEXTURE,
    NB_PASS_DETAIL, /* Its sums begin with those of the pass above, which it replaces. */
    NB_PASS_MODE,
    NB_PASS_MEAN,
    NB_PASS_GRADIENT,
    NB_N_PASSES,
} NbPass;

/* Sums over cells of 8x8 pixels. Levels 0, 1 and 2 are a cell at 8x8, 4x4 and 2x2; chroma starts at
 * level 1. Triples are Y, Cb, Cr; products run YY, CbCb, CrCr, YCb, YCr, CbCr. */
enum {
    NB_CELLS,
    NB_LEVELS,                    /* 3: the values of level 2 */
    NB_PRODUCTS = NB_LEVELS + 3,  /* 6: their products */
    NB_STEPS_0 = NB_PRODUCTS + 6, /* 4: absolute differences right, down, falling and rising */
    NB_STEPS_1 = NB_STEPS_0 + 4,  /* 4 */
    NB_STEPS_2 = NB_STEPS_1 + 4,  /* both diagonals */
    NB_DOMINANCE,                 /* |right - down| + |falling - rising| of each cell at level 0 */
    NB_CHROMA_STEPS,              /* 2: right and down */
    NB_TEXTURE_SUMS = NB_CHROMA_STEPS + 2,

    NB_EXTREMES = NB_TEXTURE_SUMS, /* 3 pairs: each cell's highest value, and 255 - its lowest */
    NB_PEAKS = NB_EXTREMES + 6,    /* 2: how far pixels stand above, and below, four neighbours */
    NB_SLOPES = NB_PEAKS + 2,      /* 6: products of the diagonal differences of level 1 */
    NB_TENSORS = NB_SLOPES + 6,    /* 3 triples: pp, pp + qq, pq of the diagonals of level 2 */
    NB_LIGHT = NB_TENSORS + 9,     /* 2: each cell's mean luma, and its square */
    NB_LOG_ENERGY = NB_LIGHT + 2,  /* 3: the logarithm of each cell's steps, by level */
    NB_LOG_DOMINANCE = NB_LOG_ENERGY + 3,            /* 2: by level */
    NB_LOG_ENERGY_SQUARED = NB_LOG_DOMINANCE + 2,    /* 2: by level */
    NB_LOG_ENERGY_LIGHT = NB_LOG_ENERGY_SQUARED + 2, /* 2: times the cell's mean luma */
    NB_LOG_DOMINANCE_SQUARED = NB_LOG_ENERGY_LIGHT + 2,
    NB_LOG_DOMINANCE_ENERGY,

    /* From here on, cells combine by the largest. None is negative. */
    NB_FIRST_MAXIMUM,
    NB_MOST_EXTREME = NB_FIRST_MAXIMUM,   /* 3 pairs */
    NB_MOST_ENERGY = NB_MOST_EXTREME + 6, /* 2 pairs: the logarithm, and NB_LOG_TOP less it */
    NB_DETAIL_SUMS = NB_MOST_ENERGY + 4,
};

/* How many differences a cell has in one direction, by level. */
#define NB_STEPS_AT_0 28
#define NB_STEPS_AT_1 6

/* A cell's logarithm is base 2, linear between powers of two, in 32nds. */
#define NB_LOG_SHIFT 18
#define NB_LOG_OF_ONE (127 << 5)
#define NB_LOG_TOP 512

enum {
    NB_MODE_SUMS = 3, /* The colour. */
    NB_MEAN_SUMS = 5, /* Y, Cb, Cr, and how many luma and chroma samples there are. */
    NB_GRADIENT_SUMS = 8,
    NB_MAX_BLOCK_SUMS = NB_DETAIL_SUMS + NB_MODE_SUMS + NB_MEAN_SUMS + NB_GRADIENT_SUMS,
};

/* A recipe as the kernels see it. A sample's sums are its blocks', one block after another. */
typedef struct NbMeasuring {
    int sets;
    int block_columns, block_rows;
    int n_sums[NB_N_PASSES]; /* 0 for a pass that is not needed. */
    int first_sum[NB_N_PASSES];
    int cell_sums, block_sums; /* Of the pass over cells, which comes first, and of all. */
    int margin; /* The rings of tiles around a sample whose sums its features need: 0 or 1. */
    int first_feature[NB_N_SETS];
    int n_features;
} NbMeasuring;

/* The total of a block's sum number `index` over two parts of the block. Cells come first. */
NB_INLINE nb_long nb_combine(int index, int n_cell_sums, nb_long a, nb_long b)
{
    if (index >= NB_FIRST_MAXIMUM && index < n_cell_sums)
        return a > b ? a : b;
    return a + b;
}

/* The features of `texture` and `detail`; docs/features.md says what each is. */
enum {
    NB_TEXTURE_MEANS,                              /* 3 */
    NB_TEXTURE_DEVIATIONS = NB_TEXTURE_MEANS + 3,  /* 3, and then 3 correlations */
    NB_TEXTURE_ENERGY = NB_TEXTURE_DEVIATIONS + 6, /* 3: by level */
    NB_TEXTURE_DIRECTION = NB_TEXTURE_ENERGY + 3,  /* 2: by level */
    NB_TEXTURE_DIAGONAL = NB_TEXTURE_DIRECTION + 2,
    NB_TEXTURE_CELL_DIRECTION,
    NB_TEXTURE_CHROMA_ENERGY, /* 2 */
    NB_TEXTURE_FEATURES = NB_TEXTURE_CHROMA_ENERGY + 2,
};

enum {
    NB_DETAIL_LOG_LUMA = NB_TEXTURE_FEATURES,
    NB_DETAIL_DIAGONAL,
    NB_DETAIL_PEAKS,                            /* 2 */
    NB_DETAIL_EXTREMES = NB_DETAIL_PEAKS + 2,   /* 4 a plane */
    NB_DETAIL_SLOPES = NB_DETAIL_EXTREMES + 12, /* 6 */
    NB_DETAIL_TENSORS = NB_DETAIL_SLOPES + 6,   /* 2 a plane */
    NB_DETAIL_LIGHT = NB_DETAIL_TENSORS + 6,
    NB_DETAIL_CELLS, /* 6 a level */
    NB_DETAIL_COARSE_CELLS = NB_DETAIL_CELLS + 12,
    NB_DETAIL_DOMINANCE, /* 2 */
    NB_DETAIL_FEATURES = NB_DETAIL_DOMINANCE + 2,
};
