/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables of passes and extractors, and the layout of a recipe's sums and features. */
#include "kernels/extractors.h"

const NbPassInfo nb_passes[NB_N_PASSES] = {
    [NB_PASS_TEXTURE] = {"texture", NB_TEXTURE_SUMS, 0.07e-9, 1},
    [NB_PASS_DETAIL] = {"detail", NB_DETAIL_SUMS, 0.175e-9, 1},
    [NB_PASS_MODE] = {"mode", NB_MODE_SUMS, 0.4e-9, 0},
    [NB_PASS_MEAN] = {"mean", NB_MEAN_SUMS, 0.1e-9, 4},
    [NB_PASS_GRADIENT] = {"gradient", NB_GRADIENT_SUMS, 0.6e-9, 4},
};

const NbExtractor nb_extractors[NB_N_SETS] = {
    [NB_SET_MODE] = {"mode", 3, true, NB_PASS_MODE, 0},
    [NB_SET_MEAN] = {"mean", 3, true, NB_PASS_MEAN, 0},
    [NB_SET_TEXTURE] = {"texture", NB_TEXTURE_FEATURES, true, NB_PASS_TEXTURE, 0},
    [NB_SET_DETAIL] = {"detail", NB_DETAIL_FEATURES, true, NB_PASS_DETAIL, 0},
    [NB_SET_GRADIENT] = {"gradient", NB_GRADIENT_SUMS, true, NB_PASS_GRADIENT, 0},
    [NB_SET_CONTEXT] = {"context", NB_TEXTURE_FEATURES, false, NB_PASS_TEXTURE, 1},
    [NB_SET_POSITION] = {"position", 2, false, NB_N_PASSES, 0},
    [NB_SET_NET] = {"net", 0, false, NB_N_PASSES, 0},
    [NB_SET_NET_LARGE] = {"net-large", 0, false, NB_N_PASSES, 0},
};

NbMeasuring nb_measuring(const NbExtractor *const *extractors, int block_columns, int block_rows)
{
    NbMeasuring layout = {.block_columns = block_columns, .block_rows = block_rows};

    for (int set = 0; set < NB_N_SETS; set++) {
        const NbExtractor *extractor = extractors[set];

        if (!extractor)
            continue;
        layout.sets |= 1 << set;
        layout.margin = nb_max(layout.margin, extractor->margin);
        layout.first_feature[set] = layout.n_features;
        layout.n_features +=
            extractor->n_features * (extractor->per_block ? block_columns * block_rows : 1);
        if (extractor->pass < NB_N_PASSES)
            layout.n_sums[extractor->pass] = nb_passes[extractor->pass].n_sums;
    }
    if (layout.n_sums[NB_PASS_DETAIL])
        layout.n_sums[NB_PASS_TEXTURE] = 0;
    layout.cell_sums = layout.block_sums =
        layout.n_sums[NB_PASS_TEXTURE] + layout.n_sums[NB_PASS_DETAIL];
    for (int pass = NB_PASS_DETAIL + 1; pass < NB_N_PASSES; pass++) {
        layout.first_sum[pass] = layout.block_sums;
        layout.block_sums += layout.n_sums[pass];
    }
    return layout;
}
