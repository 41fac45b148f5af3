/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gaussian naive Bayes, with a mixture for each class. */
#pragma once

#include "kernels/formulas/sheet.h"

#define NB_MAX_DISTANCE 1e30f

NB_INLINE void nb_gaussian_distances(const NB_GLOBAL float *axes, int n_axes, NbSheet sheet,
                                     int row_axes, vf *distances)
{
    NB_EACH_VECTOR (v)
        distances[v] = vf_set(0.0f);
    for (int axis = 0; axis < n_axes; axis++, axes += 2) {
        const vf mean = vf_set(axes[0]), inverse_deviation = vf_set(axes[1]);

        NB_EACH_VECTOR (v) {
            const vf step = (nb_get(sheet, row_axes + axis, v) - mean) * inverse_deviation;

            distances[v] = vf_fma(step, step, distances[v]);
        }
    }
}

/* The class's logit, and the distance to its likeliest Gaussian. */
NB_INLINE void nb_mixture(const NB_GLOBAL NbScoring *model, NbSheet sheet, int label)
{
    const int first = nb_ints(model, model->first_gaussians)[label];
    const int end = nb_ints(model, model->first_gaussians)[label + 1];
    const int n_axes = model->n_mixture_axes, row_axes = model->row_axes;
    const int row_gaussians = model->row_gaussians;
    const NB_GLOBAL float *gaussians = nb_floats(model, model->gaussians);
    vf best[NB_SPAN], nearest[NB_SPAN], sums[NB_SPAN];

    NB_EACH_VECTOR (v) {
        best[v] = vf_set(-NB_MAX_DISTANCE);
        nearest[v] = sums[v] = vf_set(0.0f);
    }
    for (int g = first; g < end; g++) {
        const NB_GLOBAL float *gaussian = gaussians + (nb_long)g * (1 + 2 * n_axes);
        const vf log_weight = vf_set(gaussian[0]);
        vf distances[NB_SPAN];

        nb_gaussian_distances(gaussian + 1, n_axes, sheet, row_axes, distances);
        NB_EACH_VECTOR (v) {
            const vf distance = vf_min(distances[v], vf_set(NB_MAX_DISTANCE));
            const vf likelihood = vf_fma(distance, vf_set(-0.5f), log_weight);

            nb_put(sheet, row_gaussians + g, v, likelihood);
            nearest[v] = vf_if_less(best[v], likelihood, distance, nearest[v]);
            best[v] = vf_max(likelihood, best[v]);
        }
    }
    if (end - first > 1) {
        for (int g = first; g < end; g++) {
            NB_EACH_VECTOR (v)
                sums[v] +=
                    vf_rough_exp2((nb_get(sheet, row_gaussians + g, v) - best[v]) * NB_LOG2_E);
        }
        NB_EACH_VECTOR (v)
            best[v] += vf_log(sums[v]);
    }
    NB_EACH_VECTOR (v) {
        nb_put(sheet, NB_ROW_CLASSES + label, v, best[v]);
        nb_put(sheet, model->row_distances + label, v, nearest[v]);
    }
}
