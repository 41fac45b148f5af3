/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The floating-point kernels of one instruction set: the formulas, looped over the includer's
 * lanes. */
#pragma once

#include "kernels/kernels.h"

typedef float NbSum;
#define vf_load_sum vf_load

/* One thread scores a batch alone. */
#define NB_SPAN_STEP NB_LANES
#define NB_WORKER 0
#define NB_N_WORKERS 1

NB_INLINE void nb_meet(void)
{
}

NB_INLINE void nb_load_rows(const float *from, float *to)
{
    NB_UNROLLED
    for (int i = 0; i < NB_ROWS; i++)
        to[i] = from[i];
}

#include "kernels/fitting.h"
#include "kernels/formulas/features.h"
#include "kernels/formulas/score.h"

#include <string.h>

static void to_floats(int32_t (*sums)[NB_RUN_CELLS], int n_sums, int n_blocks, float *floats,
                      ptrdiff_t stride)
{
    for (int block = 0; block < n_blocks; block += NB_LANES) {
        for (int i = 0; i < n_sums; i++) {
            vu values;

            memcpy(&values, &sums[i][block], sizeof values);
            vf_store(floats + i * stride + block, vf_from_int(values));
        }
    }
}

static void features(const NbMeasuring *recipe, const NbCorrection *colour, const NbFeatureRun *run)
{
    for (int i = 0; i < run->n_samples; i += NB_LANES) {
        const NbFeatureLanes lanes = {
            .sums = run->sums + i,
            .above = run->above + i,
            .below = run->below + i,
            .stride = run->stride,
            .centre = {vf_load(run->centres_x + i), vf_set(run->centre_y)},
            .size = {vf_set(run->size[0]), vf_set(run->size[1])},
            .features = run->features + i,
            .feature_stride = run->feature_stride,
        };

        nb_features(recipe, colour, &lanes);
    }
}

static void score(const NbScoring *model, const float *samples, ptrdiff_t feature_stride,
                  float *rows)
{
    const NbSheet sheet = {rows, (nb_long)NB_SPAN * NB_LANES};

    nb_score_axes(model, (NbSheet){(float *)samples, feature_stride}, sheet);
    for (int group = 0; group < model->n_groups; group++)
        nb_score_group(model, sheet, group);
    nb_score_labels(model, sheet);
}

static void init_arithmetic(NbKernels *kernels)
{
    kernels->to_floats = to_floats;
    kernels->features = features;
    kernels->score = score;
    kernels->batch = NB_SPAN * NB_LANES;
    kernels->distances = distances;
    kernels->gaussians = gaussians;
    kernels->add_scaled = add_scaled;
    kernels->add_squares = add_squares;
    kernels->multiply = multiply;
    kernels->smo_move = smo_move;
    kernels->smo_partner = smo_partner;
}
