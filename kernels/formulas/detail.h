/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The feature set `detail`: `texture`, and how it varies from cell to cell. */
#pragma once

#include "kernels/formulas/texture.h"

/* One step of a cell's logarithm, as a natural logarithm. */
#define NB_LOG_UNIT (NB_LN_2 * 0.03125f)

NB_INLINE vf nb_deviation(vf mean, vf mean_square)
{
    return vf_root(vf_max(vf_fma(-mean, mean, mean_square), vf_set(0.0f)));
}

/* How far a plane's values reach above and below its mean, in a cell and in the whole block. */
NB_INLINE void nb_extremes(const vf *sums, const vf *means, int plane, float gain, vf deviation,
                           vf *out)
{
    const vf high = means[NB_LEVELS + plane] * 0.25f, low = 255.0f - high, zero = vf_set(0.0f);
    const vf above = vf_max(means[NB_EXTREMES + 2 * plane] - high, zero) * gain;
    const vf below = vf_max(means[NB_EXTREMES + 2 * plane + 1] - low, zero) * gain;

    out[0] = nb_log_level(above + below);
    out[1] = nb_log_level(above) - nb_log_level(below);
    out[2] =
        nb_log_level(vf_max(sums[NB_MOST_EXTREME + 2 * plane] - high, zero) * gain) - deviation;
    out[3] =
        nb_log_level(vf_max(sums[NB_MOST_EXTREME + 2 * plane + 1] - low, zero) * gain) - deviation;
}

/* The strength of a plane's coarse slopes, and how much they agree in direction. */
NB_INLINE void nb_tensor(const vf *tensor, float gain, vf *out)
{
    const vf strength = vf_horner(tensor[1], vf_set(gain * gain), 1.0f);

    out[0] = vf_log(strength) * 0.5f;
    out[1] = vf_hypot(tensor[0] * 2.0f - tensor[1], tensor[2] * 2.0f) * (gain * gain) *
             vf_inverse(strength);
}

/* The log of a cell's geometric mean energy against its arithmetic mean, but for a constant: low
 * where a few cells hold all the edges. */
NB_INLINE vf nb_evenness(vf mean_log, vf mean_steps, float least)
{
    return mean_log * NB_LOG_UNIT - vf_log(mean_steps + least);
}

/* The distribution of one level's energy over the cells. */
NB_INLINE void nb_cell_energy(const vf *sums, const vf *means, int level, vf light_deviation,
                              vf *out)
{
    const vf *steps = means + (level == 0 ? NB_STEPS_0 : NB_STEPS_1);
    const vf mean = means[NB_LOG_ENERGY + level];
    const vf deviation = nb_deviation(mean, means[NB_LOG_ENERGY_SQUARED + level]);
    const vf with_light = vf_fma(-mean, means[NB_LIGHT], means[NB_LOG_ENERGY_LIGHT + level]);

    out[0] = nb_evenness(mean, (steps[0] + steps[1]) + (steps[2] + steps[3]),
                         level == 0 ? NB_STEPS_AT_0 : NB_STEPS_AT_1);
    out[1] = deviation * NB_LOG_UNIT;
    out[2] = (sums[NB_MOST_ENERGY + 2 * level] - mean) * NB_LOG_UNIT;
    out[3] = (sums[NB_MOST_ENERGY + 2 * level + 1] + mean - (float)NB_LOG_TOP) * NB_LOG_UNIT;
    out[4] = (means[NB_LOG_DOMINANCE + level] - mean) * NB_LOG_UNIT;
    out[5] = with_light * vf_inverse((deviation + 2.0f) * (light_deviation + 0.5f));
}

/* How the cells' dominance, relative to their energy, varies, and varies with that energy. */
NB_INLINE void nb_cell_dominance(const vf *means, vf *out)
{
    const vf energy = means[NB_LOG_ENERGY], mean = means[NB_LOG_DOMINANCE] - energy;
    const vf product = means[NB_LOG_DOMINANCE_ENERGY] - means[NB_LOG_ENERGY_SQUARED];
    const vf square = means[NB_LOG_DOMINANCE_SQUARED] - means[NB_LOG_DOMINANCE_ENERGY] - product;

    out[0] = nb_deviation(mean, square) * NB_LOG_UNIT;
    out[1] = vf_fma(-mean, energy, product) * (NB_LOG_UNIT * NB_LOG_UNIT);
}

NB_INLINE void nb_detail(const NbCorrection *colour, const vf *sums, vf *out)
{
    const vf per_cell = vf_inverse(sums[NB_CELLS]);
    const float gain = colour->gains[0];
    vf means[NB_FIRST_MAXIMUM], slopes[6], light_deviation;

    NB_UNROLLED
    for (int i = 0; i < NB_FIRST_MAXIMUM; i++)
        means[i] = vf_divide(sums[i], sums[NB_CELLS], per_cell);
    light_deviation = nb_deviation(means[NB_LIGHT], means[NB_LIGHT + 1]);

    nb_texture(colour, sums, out);
    out[NB_DETAIL_LOG_LUMA] = vf_log(vf_max(out[NB_TEXTURE_MEANS], vf_set(0.0f)) + 4.0f);
    out[NB_DETAIL_DIAGONAL] = nb_diagonal(means + NB_STEPS_1, vf_set(gain * NB_PER_STEP_1));
    NB_UNROLLED
    for (int i = 0; i < 2; i++)
        out[NB_DETAIL_PEAKS + i] =
            nb_log_level(means[NB_PEAKS + i] * gain) - out[NB_TEXTURE_ENERGY];
    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        nb_extremes(sums, means, plane, colour->gains[plane], out[NB_TEXTURE_DEVIATIONS + plane],
                    out + NB_DETAIL_EXTREMES + 4 * plane);
        nb_tensor(means + NB_TENSORS + 3 * plane, colour->gains[plane],
                  out + NB_DETAIL_TENSORS + 2 * plane);
    }
    NB_UNROLLED
    for (int i = 0; i < 6; i++)
        slopes[i] = means[NB_SLOPES + i] * 0.125f;
    nb_spread(colour, slopes, out + NB_DETAIL_SLOPES);
    out[NB_DETAIL_LIGHT] = nb_log_level(light_deviation * gain);
    nb_cell_energy(sums, means, 0, light_deviation, out + NB_DETAIL_CELLS);
    nb_cell_energy(sums, means, 1, light_deviation, out + NB_DETAIL_CELLS + 6);
    out[NB_DETAIL_COARSE_CELLS] = nb_evenness(means[NB_LOG_ENERGY + 2], means[NB_STEPS_2], 1.0f);
    nb_cell_dominance(means, out + NB_DETAIL_DOMINANCE);
}
