/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Features -> the model's axes. */
#pragma once

#include "kernels/formulas/sheet.h"

/* Far past any real value, and small enough that nothing made from it overflows. */
#define NB_MAX_STANDARD 1e15f

NB_INLINE void nb_standardise(const NB_GLOBAL NbScoring *model, NbSheet features, NbSheet sheet,
                              int feature)
{
    const NB_GLOBAL float *pair = nb_floats(model, model->standard + 2 * feature);
    const vf offset = vf_set(pair[0]), scale = vf_set(pair[1]);
    const int row = model->row_standard + feature;

    NB_EACH_VECTOR (v)
        nb_put(sheet, row, v,
               vf_clamp((nb_get(features, feature, v) - offset) * scale, -NB_MAX_STANDARD,
                        NB_MAX_STANDARD));
}

/* NB_ROWS rows of the matrix, from row `first`. Leaving out leading zeros changes no bit. */
NB_INLINE void nb_project(const NB_GLOBAL NbScoring *model, NbSheet sheet, int first)
{
    const int n_features = model->n_features, row_standard = model->row_standard;
    const NB_GLOBAL float *bundle =
        nb_floats(model, model->matrix + (first - first % NB_BUNDLE) * n_features);
    int start = n_features;
    vf sums[NB_ROWS][NB_SPAN];

    NB_UNROLLED
    for (int r = 0; r < NB_ROWS; r++) {
        start = nb_min(start, nb_ints(model, model->matrix_starts)[first + r]);
        NB_EACH_VECTOR (v)
            sums[r][v] = vf_set(0.0f);
    }
    for (int feature = start; feature < n_features; feature++) {
        float entries[NB_ROWS];

        nb_load_rows(bundle + (feature * NB_BUNDLE + first % NB_BUNDLE), entries);
        NB_EACH_VECTOR (v) {
            const vf x = nb_get(sheet, row_standard + feature, v);

            NB_UNROLLED
            for (int r = 0; r < NB_ROWS; r++)
                sums[r][v] = vf_fma(x, vf_set(entries[r]), sums[r][v]);
        }
    }
    NB_UNROLLED
    for (int r = 0; r < NB_ROWS; r++) {
        NB_EACH_VECTOR (v)
            nb_put(sheet, model->row_axes + first + r, v, sums[r][v]);
    }
}
