/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ascent and the bias of many pairs at once. The host alternates two kernels: one steps each
 * pair and lists its trial's entries that are not 0; the other multiplies the matrix by those.
 *
 * Every function is inlined by force: Mesa 25 crashes on a barrier that is two calls deep. */
#include "kernels/formulas/dialect.h"
#include "kernels/opencl/train/state.h"

#define NB_EACH(i, n) for (uint i = get_local_id(0); i < (n); i += NB_TRAIN_GROUP)

/* Sums go through two levels of this many terms, in a fixed order. */
#define FAN 16
#define SLICES (NB_TRAIN_GROUP / NB_PRODUCT_WIDTH)

typedef local float4 *NbTeam; /* [NB_TRAIN_GROUP + FAN] */
typedef float NbSum;

NB_INLINE float4 combine(local const float4 *terms, uint step, bool maximum)
{
    float4 result = terms[0];

#pragma unroll
    for (uint i = 1; i < FAN; i++)
        result = maximum ? fmax(result, terms[i * step]) : result + terms[i * step];
    return result;
}

NB_INLINE void team_reduce(NbTeam team, NbSum *values, bool maximum)
{
    const uint id = get_local_id(0);

    team[id] = vload4(0, values);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < FAN)
        team[NB_TRAIN_GROUP + id] = combine(team + id, FAN, maximum);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(combine(team + NB_TRAIN_GROUP, 1, maximum), 0, values);
}

#define team_sum(team, sums) team_reduce(team, sums, false)
#define team_max(team, values) team_reduce(team, values, true)

#include "kernels/opencl/train/ascent.h"

/* The sum of `count` over the work items before this one. */
NB_INLINE uint count_before(local uint *counts, uint count)
{
    const uint id = get_local_id(0);
    uint before = 0;

    counts[id] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id - id % FAN; i < id; i++)
        before += counts[i];
    if (id % FAN == FAN - 1)
        counts[NB_TRAIN_GROUP + id / FAN] = before + count;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < id / FAN; i++)
        before += counts[NB_TRAIN_GROUP + i];
    return before;
}

/* Returns where this work item's entries end. Each is a row of the matrix and a float's bits. */
NB_INLINE uint list_trial(local uint *counts, const NbPair *pair, const NbPairPlace *place,
                          global uint2 *list)
{
    uint count = 0, end;

    NB_EACH (i, pair->n)
        count += pair->trial[i] != 0;
    end = count_before(counts, count);
    NB_EACH (i, pair->n) {
        if (pair->trial[i] != 0)
            list[end++] = (uint2)(nb_pair_row(place, i), as_uint(pair->trial[i]));
    }
    return end;
}

/* `arrays` is NB_N_ARRAYS arrays of `total` entries. A group steps the pair active[group]. */
kernel __attribute__((reqd_work_group_size(NB_TRAIN_GROUP, 1, 1))) void
step_pairs(global const uint *active, global const NbPairPlace *places,
           global NbAscentState *states, global float *arrays, uint total, global uint2 *lists)
{
    local float4 team[NB_TRAIN_GROUP + FAN];
    local uint counts[NB_TRAIN_GROUP + FAN];
    const uint index = active[get_group_id(0)];
    const NbPairPlace place = places[index];
    NbAscentState state = states[index];
    const NbPair pair = pair_at(&place, arrays + place.offset, total);

    if (state.converged)
        return;
    ascent_step(team, &pair, &state);
    state.n_listed = list_trial(counts, &pair, &place, lists + place.offset);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == NB_TRAIN_GROUP - 1)
        states[index] = state;
}

/* The matrix is symmetric, so neighbours go along a row. Slices of the group share out the list. */
kernel __attribute__((reqd_work_group_size(NB_TRAIN_GROUP, 1, 1))) void
multiply(global const uint *restrict active, global const NbPairPlace *restrict places,
         global const NbAscentState *restrict states, global float *restrict arrays, uint total,
         global const uint2 *restrict lists, global const float *restrict matrix, uint stride)
{
    local float partial[SLICES][NB_PRODUCT_WIDTH];
    const uint index = active[get_group_id(1)];
    const NbPairPlace place = places[index];
    const uint lane = get_local_id(0) % NB_PRODUCT_WIDTH,
               slice = get_local_id(0) / NB_PRODUCT_WIDTH;
    const uint i = get_group_id(0) * NB_PRODUCT_WIDTH + lane;
    const bool wanted = i < place.n && !states[index].converged;
    const uint n_listed = wanted ? states[index].n_listed : 0;
    global const uint2 *list = lists + place.offset;
    global const float *column = matrix + nb_pair_row(&place, i);
    float sum = 0;

#pragma unroll 8
    for (uint entry = slice; entry < n_listed; entry += SLICES)
        sum = fma(column[(ulong)list[entry].x * stride], as_float(list[entry].y), sum);
    partial[slice][lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (wanted && slice == 0) {
        for (uint other = 1; other < SLICES; other++)
            sum += partial[other][lane];
        arrays[(ulong)NB_ARRAY_TRIAL_F * total + place.offset + i] = sum;
    }
}
