/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Features -> labels, confidences and distances, in stages.
 *
 * A CPU thread does each stage alone. On a GPU several workers share the same columns, each taking
 * every NB_N_WORKERS-th part of a stage, with nb_meet() between stages. */
#pragma once

#include "kernels/formulas/bayes.h"
#include "kernels/formulas/nearest.h"
#include "kernels/formulas/rbf.h"
#include "kernels/formulas/transform.h"

/* Calibrates the logits in place, and finds the largest and the label. A tie goes to the first. */
NB_INLINE void nb_choose(const NB_GLOBAL NbScoring *model, NbSheet sheet, vf *top, vf *labels)
{
    const bool by_votes = model->logits == NB_LOGITS_VOTES;
    const vf sharpness = vf_set(model->sharpness);
    vf best[NB_SPAN];

    NB_EACH_VECTOR (v) {
        top[v] = best[v] = vf_set(-3e38f);
        labels[v] = vf_set(0.0f);
    }
    for (int label = 0; label < model->n_classes; label++) {
        const float bias = nb_floats(model, model->class_bias)[label];

        NB_EACH_VECTOR (v) {
            const vf raw = vf_horner(nb_get(sheet, NB_ROW_CLASSES + label, v), sharpness, bias);
            const vf logit = vf_clamp(raw, -1e37f, 1e37f);
            const vf merit = by_votes ? nb_get(sheet, model->row_votes + label, v) : logit;

            nb_put(sheet, NB_ROW_CLASSES + label, v, logit);
            labels[v] = vf_if_less(best[v], merit, vf_set((float)label), labels[v]);
            best[v] = vf_max(merit, best[v]);
            top[v] = vf_max(logit, top[v]);
        }
    }
}

/* Replaces the logits by their powers, and gives the totals. */
NB_INLINE void nb_exponentiate(int n_classes, NbSheet sheet, const vf *top, vf *totals)
{
    NB_EACH_VECTOR (v)
        totals[v] = vf_set(0.0f);
    for (int row = NB_ROW_CLASSES; row < NB_ROW_CLASSES + n_classes; row++) {
        NB_EACH_VECTOR (v) {
            const vf power = vf_exp2((nb_get(sheet, row, v) - top[v]) * NB_LOG2_E);

            nb_put(sheet, row, v, power);
            totals[v] += power;
        }
    }
}

/* Adds the axes that the mixture leaves out. */
NB_INLINE void nb_add_remainder(const NB_GLOBAL NbScoring *model, NbSheet sheet, vf *distances)
{
    for (int axis = model->n_mixture_axes; axis < model->n_axes; axis++) {
        NB_EACH_VECTOR (v) {
            const vf z = nb_get(sheet, model->row_axes + axis, v);

            distances[v] = vf_fma(z, z, distances[v]);
        }
    }
}

NB_INLINE void nb_decide(const NB_GLOBAL NbScoring *model, NbSheet sheet)
{
    const int n_classes = model->n_classes, row_distances = model->row_distances;
    const bool has_mixture = model->n_mixture_axes > 0;
    vf top[NB_SPAN], labels[NB_SPAN], scales[NB_SPAN], confidences[NB_SPAN], distances[NB_SPAN];

    nb_choose(model, sheet, top, labels);
    nb_exponentiate(n_classes, sheet, top, scales);
    NB_EACH_VECTOR (v) {
        scales[v] = vf_inverse(scales[v]);
        confidences[v] = distances[v] = vf_set(0.0f);
    }
    for (int label = 0; label < n_classes; label++) {
        const vf index = vf_set((float)label);

        NB_EACH_VECTOR (v) {
            const vf probability =
                vf_min(nb_get(sheet, NB_ROW_CLASSES + label, v) * scales[v], vf_set(1.0f));

            nb_put(sheet, NB_ROW_CLASSES + label, v, probability);
            /* The last class that is not past the label is the label. */
            confidences[v] = vf_if_less(labels[v], index, confidences[v], probability);
            if (has_mixture)
                distances[v] = vf_if_less(labels[v], index, distances[v],
                                          nb_get(sheet, row_distances + label, v));
        }
    }
    if (has_mixture)
        nb_add_remainder(model, sheet, distances);
    NB_EACH_VECTOR (v) {
        nb_put(sheet, NB_ROW_LABEL, v, labels[v]);
        nb_put(sheet, NB_ROW_CONFIDENCE, v, confidences[v]);
        nb_put(sheet, NB_ROW_DISTANCE, v, vf_min(distances[v], vf_set(NB_MAX_DISTANCE)));
    }
}

/* All that comes before nb_score_group(). */
NB_INLINE void nb_score_axes(const NB_GLOBAL NbScoring *model, NbSheet features, NbSheet sheet)
{
    for (int feature = NB_WORKER; feature < model->n_features; feature += NB_N_WORKERS)
        nb_standardise(model, features, sheet, feature);
    nb_meet();
    for (int row = NB_WORKER * NB_ROWS; row < model->n_matrix_rows; row += NB_N_WORKERS * NB_ROWS)
        nb_project(model, sheet, row);
    nb_meet();
    if (model->n_mixture_axes > 0) {
        for (int label = NB_WORKER; label < model->n_classes; label += NB_N_WORKERS)
            nb_mixture(model, sheet, label);
    }
}

NB_INLINE void nb_score_group(const NB_GLOBAL NbScoring *model, NbSheet sheet, int group)
{
    if (model->logits == NB_LOGITS_NONE)
        nb_nearest_group(model, sheet, group);
    else
        nb_rbf_group(model, sheet, group);
}

/* All that comes after it. */
NB_INLINE void nb_score_labels(const NB_GLOBAL NbScoring *model, NbSheet sheet)
{
    for (int label = NB_WORKER; label < model->n_classes; label += NB_N_WORKERS) {
        if (model->logits == NB_LOGITS_DENSE)
            nb_rbf_dense_logit(model, sheet, label);
        else if (model->logits == NB_LOGITS_PAIRS || model->logits == NB_LOGITS_VOTES)
            nb_rbf_paired_logit(model, sheet, label);
    }
    nb_meet();
    if (NB_WORKER == 0 && model->logits == NB_LOGITS_NONE)
        nb_nearest_decide(model, sheet);
    else if (NB_WORKER == 0)
        nb_decide(model, sheet);
}
