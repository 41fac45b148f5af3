/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One step of the ascent on a pair's dual, and its bias: the same text for C and for OpenCL C.
 *
 * It is projected gradient ascent with momentum (FISTA: Beck and Teboulle, 2009), whose step is the
 * inverse of a curvature that is estimated as it goes, and whose momentum restarts when it points
 * downhill (O'Donoghue and Candes, 2015). With y = +1 or -1, beta = y * alpha and f = K * beta.
 *
 * A team works on one pair: a work group, or in C one thread. Each member touches only its own
 * samples, and all get the same sums. The includer defines:
 *   NB_EACH(i, n)             a loop over the member's share of 0..n
 *   NbTeam, NbSum             what the next two need, and the type of a sum
 *   team_sum(team, sums)      replaces four numbers by their sums over the team
 *   team_max(team, values)    the same, by their maxima */
#pragma once

#include "kernels/formulas/dialect.h"
#include "kernels/opencl/train/state.h"

/* Of the duality gap, relative to the primal objective. */
#define NB_GAP_TOLERANCE 1e-3F
#define NB_BALANCE_TOLERANCE 1e-6F
#define NB_MAX_BALANCE_PASSES 48
#define NB_LEAST_CURVATURE 1e-6F
#define NB_CURVATURE_DECAY 0.8F

/* Each array is [sample], the first class's samples first. */
typedef struct NbPair {
    unsigned n_first, n;
    NB_GLOBAL const float *box; /* Beta lies between 0 and this; 0 for a sample held out. */
    NB_GLOBAL float *beta, *f;
    NB_GLOBAL float *old_beta, *old_f;
    NB_GLOBAL float *trial, *trial_f;
} NbPair;

/* The pair whose arrays start at `arrays`, `spacing` entries apart. */
NB_INLINE NbPair pair_at(const NbPairPlace *place, NB_GLOBAL float *arrays, size_t spacing)
{
    const NbPair pair = {
        place->n_first,
        place->n,
        arrays + NB_ARRAY_BOX * spacing,
        arrays + NB_ARRAY_BETA * spacing,
        arrays + NB_ARRAY_F * spacing,
        arrays + NB_ARRAY_OLD_BETA * spacing,
        arrays + NB_ARRAY_OLD_F * spacing,
        arrays + NB_ARRAY_TRIAL * spacing,
        arrays + NB_ARRAY_TRIAL_F * spacing,
    };

    return pair;
}

NB_INLINE float pair_y(const NbPair *pair, unsigned i)
{
    return i < pair->n_first ? 1.0F : -1.0F;
}

NB_INLINE float larger(float a, float b)
{
    return a > b ? a : b;
}

NB_INLINE float smaller(float a, float b)
{
    return a < b ? a : b;
}

NB_INLINE float clip_to_box(float beta, float box)
{
    return smaller(larger(beta, smaller(box, 0)), larger(box, 0));
}

NB_INLINE float next_age(float age)
{
    return (1 + sqrt(1 + 4 * age * age)) / 2;
}

NB_INLINE float extrapolate(float now, float old, float momentum)
{
    return now + momentum * (now - old);
}

/* The mean of y - f strictly inside the box; with no sample there, the middle of what is feasible.
 */
NB_INLINE float pair_bias(NbTeam team, const NbPair *pair)
{
    NbSum inside[4] = {0}, bounds[4] = {-INFINITY, -INFINITY, 0, 0};

    NB_EACH (i, pair->n) {
        const float beta = pair->beta[i], box = pair->box[i], slack = pair_y(pair, i) - pair->f[i];
        const int can_rise = beta < larger(box, 0);
        const int can_fall = beta > smaller(box, 0);

        inside[0] += can_rise && can_fall ? slack : 0;
        inside[1] += can_rise && can_fall;
        bounds[0] = larger(bounds[0], can_rise ? slack : -INFINITY);
        bounds[1] = larger(bounds[1], can_fall ? -slack : -INFINITY);
    }
    team_sum(team, inside);
    team_max(team, bounds);
    if (inside[1] > 0)
        return inside[0] / inside[1];
    return ((isinf(bounds[0]) ? -1 : bounds[0]) - (isinf(bounds[1]) ? -1 : bounds[1])) / 2;
}

/* The gap is summed as terms that are none of them negative, so floats lose nothing by it. */
NB_INLINE int gap_is_closed(NbTeam team, const NbPair *pair, float bias)
{
    NbSum sums[4] = {0};

    NB_EACH (i, pair->n) {
        const float beta = pair->beta[i], f = pair->f[i], y = pair_y(pair, i);
        const float excess = y * (f + bias) - 1, loss = y * pair->box[i] * larger(-excess, 0);

        sums[0] += y * beta * excess + loss;
        sums[1] += beta * f / 2 + loss;
    }
    team_sum(team, sums);
    return sums[0] <= NB_GAP_TOLERANCE * sums[1];
}

/* Accepts the trial, unless the curvature along it shows that the step was too long. */
NB_INLINE void judge_trial(NbTeam team, const NbPair *pair, NbAscentState *state)
{
    const float momentum = (state->age - 1) / next_age(state->age), most = pair->n;
    NbSum sums[4] = {0};
    float curvature;
    int accepted;

    NB_EACH (i, pair->n) {
        const float trial = pair->trial[i], beta = pair->beta[i];
        const float move = trial - extrapolate(beta, pair->old_beta[i], momentum);

        sums[0] += move * (pair->trial_f[i] - extrapolate(pair->f[i], pair->old_f[i], momentum));
        sums[1] += move * move;
        sums[2] += move * (trial - beta);
    }
    team_sum(team, sums);
    curvature = sums[1] > 0 ? sums[0] / sums[1] : 0;
    accepted = curvature <= state->curvature || state->curvature >= most;
    curvature = larger(curvature, state->curvature * (accepted ? NB_CURVATURE_DECAY : 2));
    state->curvature = smaller(larger(curvature, NB_LEAST_CURVATURE), most);
    if (accepted) {
        state->age = sums[2] < 0 ? 1 : next_age(state->age);
        NB_EACH (i, pair->n) {
            pair->old_beta[i] = pair->beta[i];
            pair->old_f[i] = pair->f[i];
            pair->beta[i] = pair->trial[i];
            pair->f[i] = pair->trial_f[i];
        }
    }
}

/* The shift after which the trial, clipped, sums to 0: Newton's method inside a bracket. */
NB_INLINE float find_balance(NbTeam team, const NbPair *pair, float reach)
{
    float shift = 0, low = -INFINITY, high = INFINITY;
    int found = 0;

    for (int pass = 0; pass < NB_MAX_BALANCE_PASSES && !found; pass++) {
        NbSum sums[4] = {0};
        float next;

        NB_EACH (i, pair->n) {
            const float unclipped = pair->trial[i] - shift;
            const float beta = clip_to_box(unclipped, pair->box[i]);

            sums[0] += beta;
            sums[1] += beta == unclipped;
            sums[2] += larger(beta, -beta);
        }
        team_sum(team, sums);
        low = sums[0] > 0 ? shift : low;
        high = sums[0] > 0 ? high : shift;
        next = sums[1] > 0 ? shift + sums[0] / sums[1] : INFINITY;
        if (next != shift && (next <= low || next >= high)) {
            next = isinf(low) ? high - reach : isinf(high) ? low + reach : (low + high) / 2;
            reach *= 4;
        }
        found = next == shift || larger(sums[0], -sums[0]) <= NB_BALANCE_TOLERANCE * sums[2];
        shift = found ? shift : next;
    }
    return shift;
}

NB_INLINE void propose_trial(NbTeam team, const NbPair *pair, NbAscentState *state)
{
    const float momentum = (state->age - 1) / next_age(state->age), rate = 1 / state->curvature;
    float shift;

    NB_EACH (i, pair->n) {
        const float slope =
            pair_y(pair, i) - extrapolate(pair->f[i], pair->old_f[i], momentum) - state->multiplier;

        pair->trial[i] = extrapolate(pair->beta[i], pair->old_beta[i], momentum) + rate * slope;
    }
    shift = find_balance(team, pair, rate / 16);
    NB_EACH (i, pair->n)
        pair->trial[i] = clip_to_box(pair->trial[i] - shift, pair->box[i]);
    state->multiplier += shift * state->curvature;
}

/* Between two calls, the caller makes trial_f = K * trial. All arrays start as zeros, which is
 * such a trial. Once `converged` is set, beta, f and the bias are the result. */
NB_INLINE void ascent_step(NbTeam team, const NbPair *pair, NbAscentState *state)
{
    judge_trial(team, pair, state);
    state->bias = pair_bias(team, pair);
    state->converged = gap_is_closed(team, pair, state->bias);
    state->n_steps++;
    propose_trial(team, pair, state);
}
