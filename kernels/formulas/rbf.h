/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The support vector machine with a radial basis function kernel. */
#pragma once

#include "kernels/formulas/sheet.h"

/* The kernel between the samples and NB_ROWS centres of a bundle. */
NB_INLINE void nb_rbf_kernels(const NB_GLOBAL NbScoring *model, NbSheet sheet,
                              const NB_GLOBAL float *centres, vf (*kernels)[NB_SPAN])
{
    const int n_axes = model->n_axes, row_axes = model->row_axes;
    vf distances[NB_ROWS][NB_SPAN];

    NB_UNROLLED
    for (int c = 0; c < NB_ROWS; c++) {
        NB_EACH_VECTOR (v)
            distances[c][v] = vf_set(0.0f);
    }
    for (int axis = 0; axis < n_axes; axis++, centres += NB_BUNDLE) {
        float places[NB_ROWS];

        nb_load_rows(centres, places);
        NB_EACH_VECTOR (v) {
            const vf z = nb_get(sheet, row_axes + axis, v);

            NB_UNROLLED
            for (int c = 0; c < NB_ROWS; c++) {
                const vf step = z - places[c];

                distances[c][v] = vf_fma(step, step, distances[c][v]);
            }
        }
    }
    NB_UNROLLED
    for (int c = 0; c < NB_ROWS; c++) {
        NB_EACH_VECTOR (v)
            kernels[c][v] = vf_exp2(distances[c][v] * model->exponent);
    }
}

/* One group's part of each of its outputs. */
NB_INLINE void nb_rbf_group(const NB_GLOBAL NbScoring *model, NbSheet sheet, int group)
{
    const int first = nb_ints(model, model->first_bundles)[group];
    const int end = nb_ints(model, model->first_bundles)[group + 1];
    const int n_outputs = model->n_outputs, row = model->row_partials + group * n_outputs;

    for (int bundle = first; bundle < end; bundle++) {
        const NB_GLOBAL float *centres =
            nb_floats(model, model->centres + bundle * model->n_axes * NB_BUNDLE);
        const NB_GLOBAL float *weights =
            nb_floats(model, model->weights + bundle * n_outputs * NB_BUNDLE);
        vf kernels[NB_BUNDLE][NB_SPAN];

        NB_UNROLLED
        for (int c = 0; c < NB_BUNDLE; c += NB_ROWS)
            nb_rbf_kernels(model, sheet, centres + c, kernels + c);
        for (int output = 0; output < n_outputs; output++, weights += NB_BUNDLE) {
            vf sums[NB_SPAN];

            NB_EACH_VECTOR (v)
                sums[v] = bundle == first ? vf_set(0.0f) : nb_get(sheet, row + output, v);
            NB_UNROLLED
            for (int c = 0; c < NB_BUNDLE; c++) {
                NB_EACH_VECTOR (v)
                    sums[v] = vf_fma(kernels[c][v], vf_set(weights[c]), sums[v]);
            }
            NB_EACH_VECTOR (v)
                nb_put(sheet, row + output, v, sums[v]);
        }
    }
}

/* Adds one output of the groups that belong to class `owner`. */
NB_INLINE void nb_rbf_gather(const NB_GLOBAL NbScoring *model, NbSheet sheet, int owner, int output,
                             vf *sums)
{
    const NB_GLOBAL int *first_groups = nb_ints(model, model->first_groups);

    for (int group = first_groups[owner]; group < first_groups[owner + 1]; group++) {
        NB_EACH_VECTOR (v)
            sums[v] += nb_get(sheet, model->row_partials + group * model->n_outputs + output, v);
    }
}

/* All groups count as the first class's. */
NB_INLINE void nb_rbf_dense_logit(const NB_GLOBAL NbScoring *model, NbSheet sheet, int label)
{
    vf sums[NB_SPAN];

    NB_EACH_VECTOR (v)
        sums[v] = vf_set(*nb_floats(model, model->decisions + 3 * label));
    nb_rbf_gather(model, sheet, 0, label, sums);
    NB_EACH_VECTOR (v)
        nb_put(sheet, NB_ROW_CLASSES + label, v, sums[v]);
}

/* Couples the class's pairs as Price, Knerr, Personnaz and Dreyfus do, and counts its votes. */
NB_INLINE void nb_rbf_paired_logit(const NB_GLOBAL NbScoring *model, NbSheet sheet, int label)
{
    const int n_classes = model->n_classes;
    vf odds[NB_SPAN], votes[NB_SPAN];

    NB_EACH_VECTOR (v) {
        odds[v] = vf_set(1.0f);
        votes[v] = vf_set(nb_floats(model, model->tie_breaks)[label]);
    }
    for (int rival = 0; rival < n_classes - 1; rival++) {
        const bool leads = rival >= label;
        const int a = leads ? label : rival, b = leads ? rival + 1 : label;
        const int pair = a * (2 * n_classes - a - 1) / 2 + b - a - 1;
        const NB_GLOBAL float *decision = nb_floats(model, model->decisions + 3 * pair);
        vf sums[NB_SPAN];

        NB_EACH_VECTOR (v)
            sums[v] = vf_set(decision[0]);
        nb_rbf_gather(model, sheet, a, b - 1, sums);
        nb_rbf_gather(model, sheet, b, a, sums);
        NB_EACH_VECTOR (v) {
            const vf against = vf_horner(sums[v], vf_set(decision[1]), decision[2]) *
                               (leads ? -NB_LOG2_E : NB_LOG2_E);

            odds[v] += vf_exp2(vf_min(against, vf_set(NB_MAX_EXPONENT)));
            votes[v] += vf_if_less(vf_set(0.0f), sums[v], vf_set(leads ? 1.0f : 0.0f),
                                   vf_set(leads ? 0.0f : 1.0f));
        }
    }
    NB_EACH_VECTOR (v) {
        nb_put(sheet, NB_ROW_CLASSES + label, v, -vf_log(odds[v]));
        nb_put(sheet, model->row_votes + label, v, votes[v]);
    }
}
