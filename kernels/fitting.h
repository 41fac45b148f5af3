/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops of fitting, over the includer's lanes. */
#pragma once

#include "kernels/formulas/math.h"
#include "kernels/kernels.h"
#include "kernels/opencl/train/state.h"

#include <math.h>
#include <string.h>

NB_INLINE vf load_some(const float *from, size_t n)
{
    vf vector = vf_set(0.0f);

    memcpy(&vector, from, n * sizeof(float));
    return vector;
}

/* Sets out[0..n) to `formula` of the vectors `old`, from `out`, and `in`, from `from`. */
#define UPDATE_SOME(out, from, n, formula)                                                         \
    {                                                                                              \
        __attribute__((unused)) const vf old = load_some(out, n);                                  \
        const vf in = load_some(from, n), result = (formula);                                      \
        memcpy(out, &result, (n) * sizeof(float));                                                 \
    }
#define UPDATE(out, from, n, formula)                                                              \
    for (; (n) >= NB_LANES; (n) -= NB_LANES, (out) += NB_LANES, (from) += NB_LANES)                \
        UPDATE_SOME(out, from, NB_LANES, formula)                                                  \
    if ((n) > 0)                                                                                   \
    UPDATE_SOME(out, from, n, formula)

static void distances(float *products, float norm, const float *norms, size_t n)
{
    UPDATE(products, norms, n, vf_max(norm + in - 2.0f * old, vf_set(0.0f)));
}

static void gaussians(float *out, const float *squares, float gamma, size_t n)
{
    UPDATE(out, squares, n,
           vf_if_less(in * -gamma, vf_set(NB_LEAST_EXPONENT), vf_set(0.0f),
                      vf_exp2(in * (-gamma * NB_LOG2_E))));
}

static void add_scaled(float *sums, const float *terms, float factor, size_t n)
{
    UPDATE(sums, terms, n, old + factor * in);
}

static void add_squares(float *sums, const float *terms, float origin, size_t n)
{
    UPDATE(sums, terms, n, old + (in - origin) * (in - origin));
}

/* Eight vectors of sums at a time. No fma: processors that run the plain C lack it. */
static void multiply(const float *const rows[NB_PRODUCT_ROWS], size_t step, const float *panel,
                     size_t n, float block[NB_PRODUCT_ROWS][NB_PRODUCT_COLUMNS])
{
    enum {
        ACROSS = NB_PRODUCT_COLUMNS / NB_LANES,
        DOWN = ACROSS < NB_PRODUCT_ROWS ? NB_PRODUCT_ROWS / ACROSS : 1,
    };

    for (int first = 0; first < NB_PRODUCT_ROWS; first += DOWN) {
        vf sums[DOWN][ACROSS] = {0};

        for (size_t k = 0; k < n; k++) {
            NB_UNROLLED
            for (int i = 0; i < DOWN; i++) {
                NB_UNROLLED
                for (size_t v = 0; v < ACROSS; v++)
                    sums[i][v] += rows[first + i][k * step] *
                                  vf_load(panel + k * NB_PRODUCT_COLUMNS + v * NB_LANES);
            }
        }
        memcpy(block[first], sums, sizeof sums);
    }
}

/* For each lane, its greatest value and the start of the first vector that had it. */
typedef struct Leaders {
    vf values, starts;
} Leaders;

NB_INLINE void leaders_offer(Leaders *leaders, vf values, vf start)
{
    leaders->starts = vf_if_less(leaders->values, values, start, leaders->starts);
    leaders->values = vf_max(values, leaders->values);
}

NB_INLINE void leaders_choose(const Leaders *leaders, unsigned first, NbMaximum *best)
{
    float values[NB_LANES], starts[NB_LANES];

    vf_store(values, leaders->values);
    vf_store(starts, leaders->starts);
    for (unsigned lane = 0; lane < NB_LANES; lane++) {
        const NbMaximum own = {values[lane], first + (unsigned)starts[lane] + lane};

        if (own.value > best->value || (own.value == best->value && own.index < best->index))
            *best = own;
    }
}

static void smo_move(const NbSmoRun *shared, const float *to, const float *from, float step,
                     NbMaximum *riser)
{
    const NbSmoRun run = *shared;
    Leaders leaders = {vf_set(-INFINITY), vf_set(0.0f)};
    vf start = vf_set(0.0f);

    for (unsigned i = 0; i < run.n; i += NB_LANES) {
        const vf slack = vf_load(run.slack + i) - step * (vf_load(to + i) - vf_load(from + i));

        vf_store(run.slack + i, slack);
        leaders_offer(&leaders, slack + vf_load(run.can_rise + i), start);
        start += (float)NB_LANES;
    }
    leaders_choose(&leaders, run.first, riser);
}

static float smo_partner(const NbSmoRun *run, const float *row, float slack, NbMaximum *partner)
{
    Leaders leaders = {vf_set(-INFINITY), vf_set(0.0f)};
    vf widest = vf_set(0.0f), start = vf_set(0.0f);
    float lanes[NB_LANES], result = 0;

    for (unsigned i = 0; i < run->n; i += NB_LANES) {
        const vf difference =
            vf_max(slack - vf_load(run->slack + i) + vf_load(run->can_fall + i), vf_set(0.0f));
        const vf curvature = vf_max(2.0f - 2.0f * vf_load(row + i), vf_set(NB_SMO_LEAST_CURVATURE));

        widest = vf_max(difference, widest);
        leaders_offer(&leaders, difference * difference / curvature, start);
        start += (float)NB_LANES;
    }
    leaders_choose(&leaders, run->first, partner);
    vf_store(lanes, widest);
    for (int lane = 0; lane < NB_LANES; lane++)
        result = lanes[lane] > result ? lanes[lane] : result;
    return result;
}
