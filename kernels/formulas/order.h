/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The order of the features of `texture` and `detail`; docs/features.md says what each is. */
#pragma once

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
