/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The feature set `texture`, from the sums over a block's cells. */
#pragma once

#include "kernels/formulas/math.h"
#include "kernels/formulas/sums.h"
#include "kernels/formulas/unpack.h"

/* Differences under about this many grey levels are rounding, not texture. */
#define NB_FLOOR 0.25f

/* 1 / NB_STEPS_AT_0 and 1 / NB_STEPS_AT_1, spelled out because OpenCL may divide inexactly. */
#define NB_PER_STEP_0 0.0357142857f
#define NB_PER_STEP_1 0.166666667f

NB_INLINE vf nb_log_level(vf x)
{
    return vf_log(x + NB_FLOOR);
}

NB_INLINE vf nb_colour_row(const NbCorrection *colour, int row, vf y, vf cb, vf cr)
{
    const vf chroma =
        vf_fma(cb, vf_set(colour->matrix[row][1]), cr * vf_set(colour->matrix[row][2]));

    /* No change of matrix puts luma into chroma. */
    return row == 0 ? vf_fma(y, vf_set(colour->matrix[0][0]), chroma) : chroma;
}

NB_INLINE void nb_correct_means(const NbCorrection *colour, const vf *means, vf *out)
{
    const vf y = means[0] - colour->zero[0], cb = means[1] - colour->zero[1];
    const vf cr = means[2] - colour->zero[2];

    out[0] = nb_colour_row(colour, 0, y, cb, cr);
    out[1] = nb_colour_row(colour, 1, y, cb, cr) + 128.0f;
    out[2] = nb_colour_row(colour, 2, y, cb, cr) + 128.0f;
}

/* Six covariances, in the order of NB_PRODUCTS, to three log deviations and three correlations. */
NB_INLINE void nb_spread(const NbCorrection *colour, const vf *covariances, vf *out)
{
    const vf *c = covariances;
    vf mixed[3][3], inverses[3];

    NB_UNROLLED
    for (int i = 0; i < 3; i++) {
        mixed[i][0] = nb_colour_row(colour, i, c[0], c[3], c[4]);
        mixed[i][1] = nb_colour_row(colour, i, c[3], c[1], c[5]);
        mixed[i][2] = nb_colour_row(colour, i, c[4], c[5], c[2]);
    }
    NB_UNROLLED
    for (int i = 0; i < 3; i++) {
        const vf raw = nb_colour_row(colour, i, mixed[i][0], mixed[i][1], mixed[i][2]);
        const vf variance = vf_max(raw, vf_set(0.0f)) + NB_FLOOR * NB_FLOOR;

        out[i] = vf_log(variance) * 0.5f;
        inverses[i] = vf_inverse_root(variance);
    }
    NB_UNROLLED
    for (int i = 0; i < 3; i++) {
        const int a = i / 2, b = i == 0 ? 1 : 2;

        out[3 + i] = nb_colour_row(colour, b, mixed[a][0], mixed[a][1], mixed[a][2]) * inverses[a] *
                     inverses[b];
    }
}

/* The log of the mean difference, and how much one direction dominates. */
NB_INLINE void nb_directions(const vf *steps, vf scale, vf *energy, vf *direction)
{
    const vf total = (steps[0] + steps[1]) + (steps[2] + steps[3]);
    const vf level = vf_horner(total, scale * 0.25f, NB_FLOOR);

    *energy = vf_log(level);
    *direction = vf_hypot(steps[0] - steps[1], steps[2] - steps[3]) * scale * vf_inverse(level);
}

NB_INLINE vf nb_diagonal(const vf *steps, vf scale)
{
    return nb_log_level((steps[2] + steps[3]) * scale * 0.5f) -
           nb_log_level((steps[0] + steps[1]) * scale * 0.5f);
}

NB_INLINE void nb_texture(const NbCorrection *colour, const vf *sums, vf *out)
{
    const vf per_cell = vf_inverse(sums[NB_CELLS]);
    const vf luma = per_cell * colour->gains[0];
    const vf scale_0 = luma * NB_PER_STEP_0, scale_1 = luma * NB_PER_STEP_1;
    const vf n_values = sums[NB_CELLS] * 4.0f, per_value = per_cell * 0.25f;
    vf means[3], covariances[6];

    NB_UNROLLED
    for (int i = 0; i < 3; i++)
        means[i] = vf_divide(sums[NB_LEVELS + i], n_values, per_value);
    NB_UNROLLED
    for (int i = 0; i < 6; i++) {
        const int a = i < 3 ? i : i / 5, b = i < 3 ? i : nb_min(i - 2, 2);

        covariances[i] =
            vf_fma(-means[a], means[b], vf_divide(sums[NB_PRODUCTS + i], n_values, per_value));
    }
    nb_correct_means(colour, means, out + NB_TEXTURE_MEANS);
    nb_spread(colour, covariances, out + NB_TEXTURE_DEVIATIONS);

    nb_directions(sums + NB_STEPS_0, scale_0, out + NB_TEXTURE_ENERGY, out + NB_TEXTURE_DIRECTION);
    nb_directions(sums + NB_STEPS_1, scale_1, out + NB_TEXTURE_ENERGY + 1,
                  out + NB_TEXTURE_DIRECTION + 1);
    out[NB_TEXTURE_ENERGY + 2] = nb_log_level(sums[NB_STEPS_2] * luma * 0.5f);
    out[NB_TEXTURE_DIAGONAL] = nb_diagonal(sums + NB_STEPS_0, scale_0);
    out[NB_TEXTURE_CELL_DIRECTION] =
        nb_log_level(sums[NB_DOMINANCE] * scale_0) - out[NB_TEXTURE_ENERGY];
    NB_UNROLLED
    for (int i = 0; i < 2; i++)
        out[NB_TEXTURE_CHROMA_ENERGY + i] = nb_log_level(
            sums[NB_CHROMA_STEPS + i] * per_cell * (colour->gains[1 + i] * (0.5f * NB_PER_STEP_1)));
}
