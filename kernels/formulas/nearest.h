/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The distance to the nearest of a memory's cells, which lie in groups as rbf's centres do. */
#pragma once

#include "kernels/formulas/bayes.h"

/* Lowers `least` to the weighted squared distances from NB_ROWS cells of a bundle. After its axes a
 * bundle has a row of the cells' squared lengths, and one of their weights. */
NB_INLINE void nb_nearest_cells(const NB_GLOBAL NbScoring *model, NbSheet sheet,
                                const NB_GLOBAL float *cells, const vf *lengths, vf *least)
{
    const int n_axes = model->n_axes, row_axes = model->row_axes;
    vf products[NB_ROWS][NB_SPAN];

    NB_UNROLLED
    for (int c = 0; c < NB_ROWS; c++) {
        NB_EACH_VECTOR (v)
            products[c][v] = vf_set(0.0f);
    }
    for (int axis = 0; axis < n_axes; axis++, cells += NB_BUNDLE) {
        float places[NB_ROWS];

        nb_load_rows(cells, places);
        NB_EACH_VECTOR (v) {
            const vf z = nb_get(sheet, row_axes + axis, v);

            NB_UNROLLED
            for (int c = 0; c < NB_ROWS; c++)
                products[c][v] = vf_fma(z, vf_set(places[c]), products[c][v]);
        }
    }
    NB_UNROLLED
    for (int c = 0; c < NB_ROWS; c++) {
        NB_EACH_VECTOR (v) {
            const vf distance = vf_fma(products[c][v], vf_set(-2.0f), lengths[v] + cells[c]);

            least[v] = vf_min(distance * cells[NB_BUNDLE + c], least[v]);
        }
    }
}

NB_INLINE void nb_nearest_group(const NB_GLOBAL NbScoring *model, NbSheet sheet, int group)
{
    const int first = nb_ints(model, model->first_bundles)[group];
    const int end = nb_ints(model, model->first_bundles)[group + 1];
    vf lengths[NB_SPAN], least[NB_SPAN];

    NB_EACH_VECTOR (v) {
        lengths[v] = vf_set(0.0f);
        least[v] = vf_set(NB_MAX_DISTANCE);
    }
    for (int axis = 0; axis < model->n_axes; axis++) {
        NB_EACH_VECTOR (v) {
            const vf z = nb_get(sheet, model->row_axes + axis, v);

            lengths[v] = vf_fma(z, z, lengths[v]);
        }
    }
    for (int bundle = first; bundle < end; bundle++) {
        const NB_GLOBAL float *cells =
            nb_floats(model, model->centres + bundle * (model->n_axes + 2) * NB_BUNDLE);

        for (int c = 0; c < NB_BUNDLE; c += NB_ROWS)
            nb_nearest_cells(model, sheet, cells + c, lengths, least);
    }
    NB_EACH_VECTOR (v)
        nb_put(sheet, model->row_partials + group, v, least[v]);
}

/* There is one class. Rounding can leave a distance just below 0. */
NB_INLINE void nb_nearest_decide(const NB_GLOBAL NbScoring *model, NbSheet sheet)
{
    NB_EACH_VECTOR (v) {
        vf least = vf_set(NB_MAX_DISTANCE);

        for (int group = 0; group < model->n_groups; group++)
            least = vf_min(nb_get(sheet, model->row_partials + group, v), least);
        nb_put(sheet, NB_ROW_LABEL, v, vf_set(0.0f));
        nb_put(sheet, NB_ROW_CONFIDENCE, v, vf_set(1.0f));
        nb_put(sheet, NB_ROW_CLASSES, v, vf_set(1.0f));
        nb_put(sheet, NB_ROW_DISTANCE, v, vf_max(least, vf_set(0.0f)));
    }
}
