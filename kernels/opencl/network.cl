/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's kernels, as part of measure.cl: pixels -> maps -> features. The second dimension of a
 * launch is the panels, or for `pool` the rows. Neighbouring work items take neighbouring
 * positions. */
#pragma once

#define NETWORK_ARGUMENTS                                                                          \
    ARGUMENTS, const NbClStep step, const __global uchar *restrict packed,                         \
        const __global uint4 *restrict from, __global uint4 *restrict to

/* Inputs are at most 127, so they may be taken as signed. */
NB_INLINE int add_dot(int sum, uint inputs, uint weights)
{
#if defined(NB_NVIDIA_DOT)
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(inputs), "r"(weights));
    return sum;
#elif defined(NB_KHR_DOT) && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
    return sum + dot_4x8packed_ss_int(inputs, weights);
#elif defined(NB_ARM_DOT) && defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
    return sum + arm_dot(as_char4(inputs), as_char4(weights));
#else
    const int4 products = convert_int4(as_char4(inputs)) * convert_int4(as_char4(weights));

    return sum + products.x + products.y + products.z + products.w;
#endif
}

NB_INLINE NbClPanel find_panel(const NbClParams *params, const __global NbClPicture *pictures,
                               int index)
{
    return (
        (const __global NbClPanel *)((const __global uchar *)pictures + params->panels_at))[index];
}

NB_INLINE int view_pixel(const NbPlanes *planes, const NbView *view, int plane, int x, int y)
{
    const NbTaps across = nb_pixel_taps(view->across, plane, x),
                 down = nb_pixel_taps(view->down, plane, y);
    int sum = 0;

    if (across.first == across.last && down.first == down.last)
        return *nb_pixel(planes, plane, across.first, down.first);
    for (int column = across.first; column <= across.last; column++) {
        const int weight = nb_tap_weight(across, column, NB_PIXEL_WEIGHTS);

        for (int row = down.first; row <= down.last; row++)
            sum += weight * nb_tap_weight(down, row, NB_PIXEL_WEIGHTS) *
                   *nb_pixel(planes, plane, column, row);
    }
    return nb_round_pixel(sum);
}

/* A work item for each 2x2 pixels. */
KERNEL look(NETWORK_ARGUMENTS)
{
    const NbClPanel panel = find_panel(&params, pictures, get_group_id(1));
    const NbPlanes planes = planes_of(pictures + panel.picture, input, unpacked);
    const NbRect rect = nb_map_rect(&panel.view, step.out, panel.cells);
    const int position = get_global_id(0) / 4, quarter = get_global_id(0) % 4,
              area = rect.width * rect.height;

    if (position >= area)
        return;
    const int x = (rect.x + position % rect.width) * 2 + quarter % 2;
    const int y = (rect.y + position / rect.width) * 2 + quarter / 2;
    const int cb = view_pixel(&planes, &panel.view, 1, x, y) - 128,
              cr = view_pixel(&planes, &panel.view, 2, x, y) - 128;
    __global uchar *luma =
        (__global uchar *)(to + panel.at + position) + quarter / 2 * 8 + quarter % 2 * 2;
    __global uchar2 *chroma = (__global uchar2 *)(to + panel.at + area + position) + quarter;

    for (int i = 0; i < 4; i++)
        luma[i / 2 * 4 + i % 2] = nb_luma_input(nb_full_luma(
            &panel.colour, view_pixel(&planes, &panel.view, 0, 2 * x + i % 2, 2 * y + i / 2),
            nb_from_chroma(&panel.colour, 0, cb, cr)));
    chroma[0] = (uchar2)((uchar)nb_chroma_input(nb_from_chroma(&panel.colour, 1, cb, cr)),
                         (uchar)nb_chroma_input(nb_from_chroma(&panel.colour, 2, cb, cr)));
    chroma[4] = (uchar2)(0);
}

NB_INLINE int4 add_dots(int4 sums, uint inputs, uint4 weights)
{
    return (int4)(add_dot(sums.x, inputs, weights.x), add_dot(sums.y, inputs, weights.y),
                  add_dot(sums.z, inputs, weights.z), add_dot(sums.w, inputs, weights.w));
}

/* Sixteen inputs to eight outputs. */
NB_INLINE int8 add_group(int8 sums, uint4 inputs, const uint4 *weights)
{
    const uint fours[4] = {inputs.x, inputs.y, inputs.z, inputs.w};

    NB_UNROLLED
    for (int i = 0; i < 4; i++)
        sums = (int8)(add_dots(sums.lo, fours[i], weights[2 * i]),
                      add_dots(sums.hi, fours[i], weights[2 * i + 1]));
    return sums;
}

NB_INLINE void add_layer(const int size, NbLayer layer, const __global uint4 *map, NbRect in,
                         const __global uint4 *weights, const int2 *places, int8 *totals)
{
    const int border = size == 3 ? 1 : 0, stride = size == 2 ? 2 : 1;

    for (int row = 0; row < size; row++) {
        int at[NB_CL_POSITIONS][3];

        NB_UNROLLED
        for (int i = 0; i < NB_CL_POSITIONS * size; i++) {
            const int2 place =
                places[i / size] * stride + (int2)(i % size - in.x, row - in.y) - border;

            at[i / size][i % size] =
                clamp(place.y, 0, in.height - 1) * in.width + clamp(place.x, 0, in.width - 1);
        }
        for (int group = 0; group < layer.n_inputs; group++) {
            NB_UNROLLED
            for (int column = 0; column < size; column++, weights += NB_GROUP) {
                uint4 factors[8];

                NB_UNROLLED
                for (int i = 0; i < 8; i++)
                    factors[i] = weights[i / 2 * 4 + i % 2];
                NB_UNROLLED
                for (int i = 0; i < NB_CL_POSITIONS; i++)
                    totals[i] = add_group(
                        totals[i], map[group * in.width * in.height + at[i][column]], factors);
            }
        }
    }
}

/* Work groups that read the same positions follow each other, one for each half of a group. */
KERNEL convolve(NETWORK_ARGUMENTS)
{
    const NbClPanel panel = find_panel(&params, pictures, get_group_id(1));
    const NbLayer layer = step.layer;
    const NbRect in = nb_map_rect(&panel.view, step.in, panel.cells);
    const NbRect out = nb_map_rect(&panel.view, step.out, panel.cells);
    const int part = (int)get_group_id(0) % (2 * layer.n_outputs), group = part / 2,
              area = out.width * out.height;
    const int first = (int)get_group_id(0) / (2 * layer.n_outputs) * NB_CL_POSITIONS * NB_CL_GROUP +
                      (int)get_local_id(0);
    const __global uint4 *weights =
        (const __global uint4 *)(packed + layer.weights_at) +
        group * layer.window * layer.window * layer.n_inputs * NB_GROUP + part % 2 * 2;
    int2 places[NB_CL_POSITIONS];
    int8 totals[NB_CL_POSITIONS];

    if (first >= area)
        return;
    NB_UNROLLED
    for (int i = 0; i < NB_CL_POSITIONS; i++) {
        const int position = min(first + i * NB_CL_GROUP, area - 1);

        places[i] = (int2)(out.x + position % out.width, out.y + position / out.width);
        totals[i] = ((const __global int8 *)(packed + layer.biases_at))[part];
    }
    if (layer.window == 1)
        add_layer(1, layer, from + panel.at, in, weights, places, totals);
    else if (layer.window == 2)
        add_layer(2, layer, from + panel.at, in, weights, places, totals);
    else
        add_layer(3, layer, from + panel.at, in, weights, places, totals);

    const float8 scales = ((const __global float8 *)(packed + layer.scales_at))[part];

    NB_UNROLLED
    for (int i = 0; i < NB_CL_POSITIONS; i++) {
        const int position = first + i * NB_CL_GROUP;
        const int same_place =
            (group * in.height + places[i].y - in.y) * in.width + places[i].x - in.x;
        int8 values = convert_int8_rte(convert_float8_rte(totals[i]) * scales);

        if (layer.has_shortcut)
            values +=
                convert_int8(((const __global uchar8 *)(from + panel.at + same_place))[part % 2]);
        /* Oclgrind miscomputes a vector's clamp to scalar bounds. */
        if (position < area)
            ((__global uchar8 *)(to + panel.at + group * area + position))[part % 2] =
                convert_uchar8(clamp(values, (int8)0, (int8)NB_MAX_ACTIVATION));
    }
}

/* A work item for each sample and group. */
KERNEL pool(NETWORK_ARGUMENTS)
{
    const __global NbClRow *row = own_row(&params, pictures);
    const NbStrip strip = row->strip;
    const int index = (int)get_global_id(0) % strip.n_samples,
              group = (int)get_global_id(0) / strip.n_samples;

    if (row->first_column < 0 || group >= step.in.n_groups)
        return;
    const NbClPanel panel = find_panel(&params, pictures, row->panel);
    const NbRect sample = nb_strip_slot(&strip, index + strip.margin), cells = panel.cells;
    const NbTaps across = nb_cell_taps(panel.view.across, step.in.side, sample.x, sample.width);
    const NbTaps down = nb_cell_taps(panel.view.down, step.in.side, sample.y, sample.height);
    __global float *features =
        sheet +
        (long)(params.feature_row + step.first_feature + group * NB_GROUP) * params.n_columns +
        row->first_column + index;
    int16 totals = 0;
    float means[NB_GROUP];

    for (int y = down.first; y <= down.last; y++) {
        const int at = panel.at + (group * cells.height + y - cells.y) * cells.width - cells.x;
        const int weight = nb_tap_weight(down, y, NB_CELL_WEIGHTS);

        for (int x = across.first; x <= across.last; x++)
            totals += weight * nb_tap_weight(across, x, NB_CELL_WEIGHTS) *
                      convert_int16(as_uchar16(from[at + x]));
    }
    vstore16(convert_float16_rte(totals) * NB_PER_CELL_WEIGHTS + 1.0f, 0, means);
    NB_UNROLLED
    for (int i = 0; i < NB_GROUP; i++)
        features[(long)i * params.n_columns] = vf_root(means[i]);
}
