/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixels -> sums -> features. The second dimension of each launch is the params's pictures or rows.
 *
 * Neighbouring work items take neighbouring cells or pixels, and sums and features are stored
 * row by row, so that reads and writes coalesce. */
#define NB_LANES 1
#include "kernels/opencl/lanes.h"

typedef long NbSum;
#define vf_load_sum(from) convert_float_rte(*(from))

#include "kernels/formulas/blocks.h"
#include "kernels/formulas/cell.h"
#include "kernels/formulas/features.h"
#include "kernels/opencl/tables.h"

#define KERNEL __kernel __attribute__((reqd_work_group_size(NB_CL_GROUP, 1, 1))) void

/* Every kernel here takes the same arguments. */
#define ARGUMENTS                                                                                  \
    const NbClParams params, const __global uchar *input, const __global NbClPicture *pictures,    \
        __global uchar *unpacked, __global long *sums, __global float *sheet

/* One more than the group, so that a column lies in different banks. */
#define LOCAL_STRIDE (NB_CL_GROUP + 1)
/* Small GPUs have 16 KiB of local memory, so `detail` adds its sums up in two rounds. */
#define SUMS_A_ROUND ((NB_DETAIL_SUMS + 1) / 2)

/* The block that a work item helps to measure. */
typedef struct Work {
    NbPlanes planes;
    NbBand band;
    int block, lane;
    bool exists, has_pixels;
    __global long *sums;
} Work;

NB_INLINE const __global NbClRow *own_row(const NbClParams *params,
                                          const __global NbClPicture *pictures)
{
    return (const __global NbClRow *)((const __global uchar *)pictures + params->rows_at) +
           get_group_id(1);
}

NB_INLINE NbPlanes planes_of(const __global NbClPicture *picture, const __global uchar *input,
                             const __global uchar *unpacked)
{
    const bool in_place = picture->unpacked_stride == 0;
    NbPlanes planes;

    NB_UNROLLED
    for (int c = 0; c < 3; c++) {
        planes.base[c] = in_place ? input : unpacked;
        planes.at[c] = in_place ? picture->at[c]
                       : c == 0 ? picture->luma_at
                                : picture->chroma_at + c - 1;
        planes.strides[c] = in_place ? picture->strides[c] : picture->unpacked_stride;
    }
    planes.chroma_step = in_place ? picture->packing.steps[1] : 2;
    return planes;
}

NB_INLINE Work find_work(const NbClParams *params, const __global uchar *input,
                         const __global NbClPicture *pictures, const __global uchar *unpacked,
                         __global long *sums, int pass)
{
    const __global NbClRow *row = own_row(params, pictures);
    const NbStrip strip = row->strip;
    const int unit = (int)get_global_id(0) / params->lanes, slot = unit % nb_strip_slots(&strip);
    Work work;

    work.planes = planes_of(pictures + row->picture, input, unpacked);
    work.band = nb_slot_band(&strip, slot, params->recipe.block_columns, params->recipe.block_rows);
    work.block = unit / nb_strip_slots(&strip);
    work.lane = (int)get_local_id(0) & (params->lanes - 1);
    work.exists = work.block < nb_n_blocks(&params->recipe);
    work.has_pixels = work.exists && work.band.sample.width > 0 && work.band.sample.height > 0;
    work.sums = sums +
                (long)(work.block * params->recipe.block_sums + params->recipe.first_sum[pass]) *
                    params->n_slots +
                row->first_slot + slot;
    return work;
}

KERNEL unpack(ARGUMENTS)
{
    const __global NbClPicture *picture = pictures + get_group_id(1);
    const NbPacking packing = picture->packing;
    const int n_pairs = (picture->width + 1) / 2;
    const int x = (int)get_global_id(0) % n_pairs * 2,
              y = picture->top + (int)get_global_id(0) / n_pairs * 2;
    const __global uchar *rows[6];
    int quad[6];

    if (picture->unpacked_stride == 0 || y >= picture->bottom)
        return;
    NB_UNROLLED
    for (int i = 0; i < 6; i++) {
        const int c = i % 3, row = min(y + i / 3, picture->height - 1) >> (c ? packing.y_shift : 0);

        rows[i] = input + (picture->at[c] + row * picture->strides[c]);
    }
    nb_unpack_quad(&packing, rows, x, min(x + 1, picture->width - 1), quad);
    NB_UNROLLED
    for (int i = 0; i < 6; i++) {
        const long start = i < 4 ? picture->luma_at : picture->chroma_at;

        unpacked[start + (i < 4 ? y + i / 2 : y / 2) * picture->unpacked_stride + x + i % 2] =
            quad[i];
    }
}

NB_INLINE void measure_cells(const NbClParams *params, const Work *work, int n_sums,
                             __local int *shared)
{
    const NbRect block = nb_block(&work->band, work->block);
    const int n_columns = nb_ceil_div(block.width, NB_CELL);
    const int end = work->has_pixels ? nb_cell_rows_above(block, work->band.bottom) * n_columns : 0;
    __local int *own = shared + get_local_id(0);
    int totals[NB_DETAIL_SUMS] = {0};

    for (int cell = nb_cell_rows_above(block, work->band.top) * n_columns + work->lane; cell < end;
         cell += params->lanes)
        nb_cell_add(&work->planes, block, cell % n_columns, cell / n_columns, n_sums, totals);
    NB_UNROLLED
    for (int first = 0; first < n_sums; first += SUMS_A_ROUND) {
        const int n = min(n_sums - first, SUMS_A_ROUND);

        if (first > 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        NB_UNROLLED
        for (int i = 0; i < n; i++)
            own[i * LOCAL_STRIDE] = totals[first + i];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = work->lane; i < n && work->exists; i += params->lanes) {
            long total = 0;

            for (int lane = 0; lane < params->lanes; lane++)
                total =
                    nb_combine(first + i, n_sums, total, own[i * LOCAL_STRIDE + lane - work->lane]);
            work->sums[(long)(first + i) * params->n_slots] = total;
        }
    }
}

KERNEL texture(ARGUMENTS)
{
    __local int shared[NB_TEXTURE_SUMS * LOCAL_STRIDE];
    const Work work = find_work(&params, input, pictures, unpacked, sums, NB_PASS_TEXTURE);

    measure_cells(&params, &work, NB_TEXTURE_SUMS, shared);
}

KERNEL detail(ARGUMENTS)
{
    __local int shared[SUMS_A_ROUND * LOCAL_STRIDE];
    const Work work = find_work(&params, input, pictures, unpacked, sums, NB_PASS_DETAIL);

    measure_cells(&params, &work, NB_DETAIL_SUMS, shared);
}

NB_INLINE void add_up_lanes(const NbClParams *params, const Work *work, const long *totals,
                            int n_sums, __local long *shared)
{
    __local long *own = shared + get_local_id(0);

    NB_UNROLLED
    for (int i = 0; i < n_sums; i++)
        own[i * LOCAL_STRIDE] = totals[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = work->lane; i < n_sums && work->exists; i += params->lanes) {
        long total = 0;

        for (int lane = 0; lane < params->lanes; lane++)
            total += own[i * LOCAL_STRIDE + lane - work->lane];
        work->sums[(long)i * params->n_slots] = total;
    }
}

/* The lanes of a block sweep `rect` as a small rectangle of their own, as wide as fits. */
#define FOR_EACH_PIXEL(x, y, rect, work, n_lanes)                                                  \
    for (int across = min(n_lanes, 1 << (31 - clz(max((rect).width, 1)))),                         \
             y = (rect).y + (work).lane / across;                                                  \
         (work).has_pixels && y < (rect).y + (rect).height; y += (n_lanes) / across)               \
        for (int x = (rect).x + ((work).lane & (across - 1)); x < (rect).x + (rect).width;         \
             x += across)

KERNEL mean(ARGUMENTS)
{
    __local long shared[NB_MEAN_SUMS * LOCAL_STRIDE];
    const Work work = find_work(&params, input, pictures, unpacked, sums, NB_PASS_MEAN);
    long totals[NB_MEAN_SUMS] = {0};

    NB_UNROLLED
    for (int plane = 0; plane < 3; plane++) {
        const NbRect rect = nb_mean_rect(&work.band, nb_block(&work.band, work.block), plane);

        FOR_EACH_PIXEL (x, y, rect, work, params.lanes)
            totals[plane] += *nb_pixel(&work.planes, plane, x, y);
        if (plane < 2 && work.lane == 0 && work.has_pixels)
            totals[3 + plane] = rect.width * rect.height;
    }
    add_up_lanes(&params, &work, totals, NB_MEAN_SUMS, shared);
}

KERNEL gradient(ARGUMENTS)
{
    __local long shared[NB_GRADIENT_SUMS * LOCAL_STRIDE];
    const Work work = find_work(&params, input, pictures, unpacked, sums, NB_PASS_GRADIENT);
    const NbRect window = nb_gradient_window(&work.band, work.block);
    long totals[NB_GRADIENT_SUMS] = {0};

    FOR_EACH_PIXEL (x, y, window, work, params.lanes) {
        const int weight = nb_gradient_row_weight(&work.band, work.block, y) *
                           nb_gradient_column_weight(&work.band, work.block, x);

        nb_gradient_add(&work.planes, x, y, weight, totals);
    }
    add_up_lanes(&params, &work, totals, NB_GRADIENT_SUMS, shared);
}

/* A whole group to a block, which shares one histogram. That takes all of 16 KiB. */
KERNEL mode(ARGUMENTS)
{
    __local int counts[NB_MODE_KEYS];
    Work work = find_work(&params, input, pictures, unpacked, sums, NB_PASS_MODE);
    const NbRect block = nb_block(&work.band, work.block);
    int last_key = 0, run = 0;
    long best = 0;

    work.has_pixels = work.has_pixels && nb_mode_is_in_band(&work.band, block);
    for (int key = work.lane; key < NB_MODE_KEYS; key += NB_CL_GROUP)
        counts[key] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    /* Runs of one colour are the rule, and would queue up at one counter. */
    FOR_EACH_PIXEL (x, y, block, work, NB_CL_GROUP) {
        const int key = nb_mode_key(&work.planes, x, y);

        if (key != last_key) {
            atomic_add(counts + last_key, run);
            last_key = key;
            run = 0;
        }
        run++;
    }
    atomic_add(counts + last_key, run);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int key = work.lane; key < NB_MODE_KEYS; key += NB_CL_GROUP)
        best = max(best, (long)counts[key] * NB_MODE_KEYS + (NB_MODE_KEYS - 1 - key));
    /* No other lane reads these two counters. */
    counts[work.lane] = (int)(best / NB_MODE_KEYS);
    counts[work.lane + NB_CL_GROUP] = (int)(best % NB_MODE_KEYS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (work.lane < NB_MODE_SUMS && work.exists) {
        for (int lane = 0; lane < NB_CL_GROUP; lane++)
            best = max(best, (long)counts[lane] * NB_MODE_KEYS + counts[lane + NB_CL_GROUP]);
        /* With nothing counted the key is 0, which adds nothing to the other bands. */
        work.sums[(long)work.lane * params.n_slots] =
            nb_mode_value(NB_MODE_KEYS - 1 - (int)(best % NB_MODE_KEYS), work.lane);
    }
}

KERNEL features(ARGUMENTS)
{
    const __global NbClRow *row = own_row(&params, pictures);
    const __global NbClPicture *picture = pictures + row->picture;
    const NbStrip strip = row->strip;
    const NbCorrection colour = picture->colour;
    const int index = (int)get_global_id(0), slot = index + strip.margin;
    const NbRect sample = nb_strip_slot(&strip, slot);
    NbFeatureLanes lanes;

    if (row->first_column < 0 || index >= strip.n_samples)
        return;
    lanes.sums = sums + row->first_slot + slot;
    lanes.above = sums + row[-strip.margin].first_slot + slot;
    lanes.below = sums + row[strip.margin].first_slot + slot;
    lanes.stride = params.n_slots;
    lanes.centre[0] = nb_centre(sample.x, sample.width);
    lanes.centre[1] = nb_centre(sample.y, sample.height);
    lanes.size[0] = (float)picture->width;
    lanes.size[1] = (float)picture->height;
    lanes.features =
        sheet + (long)params.feature_row * params.n_columns + row->first_column + index;
    lanes.feature_stride = params.n_columns;
    nb_features(&params.recipe, &colour, &lanes);
}

#include "kernels/opencl/network.cl"
