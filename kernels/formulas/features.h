/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums -> features, for every set of a recipe, one sample a lane. */
#pragma once

#include "kernels/formulas/detail.h"

/* The lanes' place in a table of sums, with a row for each sum and a column for each slot. */
typedef struct NbFeatureLanes {
    const NB_GLOBAL NbSum *sums;
    const NB_GLOBAL NbSum *above, *below; /* With a margin: the tiles there. */
    nb_long stride;
    vf centre[2], size[2]; /* For `position`: of the sample, and of its picture. */
    NB_GLOBAL float *features;
    nb_long feature_stride;
} NbFeatureLanes;

NB_INLINE void nb_load_sums(const NbMeasuring *recipe, const NbFeatureLanes *lanes, int block,
                            int pass, int n, vf *sums)
{
    const int first = block * recipe->block_sums + recipe->first_sum[pass];

    NB_UNROLLED
    for (int i = 0; i < n; i++)
        sums[i] = vf_load_sum(lanes->sums + (first + i) * lanes->stride);
}

NB_INLINE void nb_store_features(const NbMeasuring *recipe, const NbFeatureLanes *lanes, int block,
                                 int set, int n, const vf *features)
{
    const int first = recipe->first_feature[set] + block * n;

    NB_UNROLLED
    for (int i = 0; i < n; i++)
        vf_store(lanes->features + (first + i) * lanes->feature_stride, vf_plain_zero(features[i]));
}

NB_INLINE int nb_n_blocks(const NbMeasuring *recipe)
{
    return recipe->block_columns * recipe->block_rows;
}

static void nb_mode_features(const NbMeasuring *recipe, const NbCorrection *colour,
                             const NbFeatureLanes *lanes)
{
    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        vf sums[NB_MODE_SUMS], out[3];

        nb_load_sums(recipe, lanes, block, NB_PASS_MODE, NB_MODE_SUMS, sums);
        nb_correct_means(colour, sums, out);
        nb_store_features(recipe, lanes, block, NB_SET_MODE, 3, out);
    }
}

static void nb_mean_features(const NbMeasuring *recipe, const NbCorrection *colour,
                             const NbFeatureLanes *lanes)
{
    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        vf sums[NB_MEAN_SUMS], means[3], out[3];

        nb_load_sums(recipe, lanes, block, NB_PASS_MEAN, NB_MEAN_SUMS, sums);
        NB_UNROLLED
        for (int plane = 0; plane < 3; plane++) {
            const vf count = sums[plane == 0 ? 3 : 4];

            means[plane] = vf_divide(sums[plane], count, vf_inverse(count));
        }
        nb_correct_means(colour, means, out);
        nb_store_features(recipe, lanes, block, NB_SET_MEAN, 3, out);
    }
}

static void nb_texture_features(const NbMeasuring *recipe, const NbCorrection *colour,
                                const NbFeatureLanes *lanes)
{
    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        vf sums[NB_TEXTURE_SUMS], out[NB_TEXTURE_FEATURES];

        nb_load_sums(recipe, lanes, block, NB_PASS_TEXTURE, NB_TEXTURE_SUMS, sums);
        nb_texture(colour, sums, out);
        nb_store_features(recipe, lanes, block, NB_SET_TEXTURE, NB_TEXTURE_FEATURES, out);
    }
}

static void nb_detail_features(const NbMeasuring *recipe, const NbCorrection *colour,
                               const NbFeatureLanes *lanes)
{
    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        vf sums[NB_DETAIL_SUMS], out[NB_DETAIL_FEATURES];

        nb_load_sums(recipe, lanes, block, NB_PASS_DETAIL, NB_DETAIL_SUMS, sums);
        nb_detail(colour, sums, out);
        nb_store_features(recipe, lanes, block, NB_SET_DETAIL, NB_DETAIL_FEATURES, out);
    }
}

NB_INLINE void nb_load_gradients(const NbMeasuring *recipe, const NbFeatureLanes *lanes, int block,
                                 vf *bins)
{
    nb_load_sums(recipe, lanes, block, NB_PASS_GRADIENT, NB_GRADIENT_SUMS, bins);
    NB_UNROLLED
    for (int i = 1; i < NB_GRADIENT_SUMS; i += 2)
        bins[i] = bins[i] * 1.41421356f;
}

/* The root of each bin's part of the sample's total, so that the vector has length 1. */
static void nb_gradient_features(const NbMeasuring *recipe, const NbFeatureLanes *lanes)
{
    vf total = vf_set(1.0f), bins[NB_GRADIENT_SUMS], scale;

    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        nb_load_gradients(recipe, lanes, block, bins);
        NB_UNROLLED
        for (int i = 0; i < NB_GRADIENT_SUMS; i++)
            total = total + bins[i];
    }
    scale = vf_inverse(total);
    for (int block = 0; block < nb_n_blocks(recipe); block++) {
        nb_load_gradients(recipe, lanes, block, bins);
        NB_UNROLLED
        for (int i = 0; i < NB_GRADIENT_SUMS; i++)
            bins[i] = vf_root(bins[i] * scale);
        nb_store_features(recipe, lanes, block, NB_SET_GRADIENT, NB_GRADIENT_SUMS, bins);
    }
}

NB_INLINE vf nb_three_tiles(const NB_GLOBAL NbSum *middle)
{
    return vf_load_sum(middle - 1) + vf_load_sum(middle) + vf_load_sum(middle + 1);
}

/* A tile past the picture's edge has a slot too, whose sums are 0. */
static void nb_context_features(const NbMeasuring *recipe, const NbCorrection *colour,
                                const NbFeatureLanes *lanes)
{
    vf sums[NB_TEXTURE_SUMS], out[NB_TEXTURE_FEATURES];

    NB_UNROLLED
    for (int i = 0; i < NB_TEXTURE_SUMS; i++) {
        sums[i] = vf_set(0.0f);
        for (int block = 0; block < nb_n_blocks(recipe); block++) {
            const nb_long at = (block * recipe->block_sums + i) * lanes->stride;

            sums[i] =
                sums[i] + (nb_three_tiles(lanes->above + at) + nb_three_tiles(lanes->sums + at) +
                           nb_three_tiles(lanes->below + at));
        }
    }
    nb_texture(colour, sums, out);
    nb_store_features(recipe, lanes, 0, NB_SET_CONTEXT, NB_TEXTURE_FEATURES, out);
}

static void nb_position_features(const NbMeasuring *recipe, const NbFeatureLanes *lanes)
{
    vf out[2];

    NB_UNROLLED
    for (int i = 0; i < 2; i++)
        out[i] = vf_divide(lanes->centre[i], lanes->size[i], vf_inverse(lanes->size[i]));
    nb_store_features(recipe, lanes, 0, NB_SET_POSITION, 2, out);
}

NB_INLINE void nb_features(const NbMeasuring *recipe, const NbCorrection *colour,
                           const NbFeatureLanes *lanes)
{
    if (recipe->sets & 1 << NB_SET_MODE)
        nb_mode_features(recipe, colour, lanes);
    if (recipe->sets & 1 << NB_SET_MEAN)
        nb_mean_features(recipe, colour, lanes);
    if (recipe->sets & 1 << NB_SET_TEXTURE)
        nb_texture_features(recipe, colour, lanes);
    if (recipe->sets & 1 << NB_SET_DETAIL)
        nb_detail_features(recipe, colour, lanes);
    if (recipe->sets & 1 << NB_SET_GRADIENT)
        nb_gradient_features(recipe, lanes);
    if (recipe->sets & 1 << NB_SET_CONTEXT)
        nb_context_features(recipe, colour, lanes);
    if (recipe->sets & 1 << NB_SET_POSITION)
        nb_position_features(recipe, lanes);
}
