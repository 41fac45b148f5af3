/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of feature sets, and the layout of a recipe's sums and features. */
#include "kernels/sets.h"

#include "kernels/formulas/order.h"

const NbSetInfo nb_sets[NB_N_SETS] = {
    [NB_SET_MODE] = {"mode", 3, true, NB_PASS_MODE, NB_MODE_SUMS},
    [NB_SET_MEAN] = {"mean", 3, true, NB_PASS_MEAN, NB_MEAN_SUMS},
    [NB_SET_TEXTURE] = {"texture", NB_TEXTURE_FEATURES, true, NB_PASS_CELLS, NB_TEXTURE_SUMS},
    [NB_SET_DETAIL] = {"detail", NB_DETAIL_FEATURES, true, NB_PASS_CELLS, NB_DETAIL_SUMS},
    [NB_SET_GRADIENT] = {"gradient", NB_GRADIENT_SUMS, true, NB_PASS_GRADIENT, NB_GRADIENT_SUMS},
    [NB_SET_CONTEXT] = {"context", NB_TEXTURE_FEATURES, false, NB_PASS_CELLS, NB_TEXTURE_SUMS},
    [NB_SET_POSITION] = {"position", 2, false, NB_PASS_CELLS, 0},
};

NbMeasuring nb_measuring(unsigned sets, int block_columns, int block_rows)
{
    NbMeasuring layout = {
        .sets = (int)sets, .block_columns = block_columns, .block_rows = block_rows};

    for (int set = 0; set < NB_N_SETS; set++) {
        const NbSetInfo *info = &nb_sets[set];

        if (!(sets & 1U << set))
            continue;
        layout.first_feature[set] = layout.n_features;
        layout.n_features +=
            (int)info->n_features * (info->per_block ? block_columns * block_rows : 1);
        layout.n_sums[info->pass] = nb_max(layout.n_sums[info->pass], info->n_sums);
    }
    for (int pass = 0; pass < NB_N_PASSES; pass++) {
        layout.first_sum[pass] = layout.block_sums;
        layout.block_sums += layout.n_sums[pass];
    }
    return layout;
}
