/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel matrix. Samples and features are padded with zeros to whole tiles, and stored feature
 * by feature, so that neighbouring work items read neighbouring memory.
 *
 * With DIRECT, distances are sums of squared differences, which takes twice as long as going by
 * products and norms but loses nothing where samples are far from the origin. */
#include "kernels/opencl/train/state.h"

#define QUADS (NB_MATRIX_TILE / 4)

/* The first layout is only for the benchmark that shows what the second gains. */
#ifdef SAMPLE_BY_SAMPLE
#define AT(sample, feature) ((ulong)(sample)*depth + (feature))
#define LOAD_QUAD(s, f) (float4)(x[AT(s, f)], x[AT(s + 1, f)], x[AT(s + 2, f)], x[AT(s + 3, f)])
#else
#define AT(sample, feature) ((ulong)(feature)*stride + (sample))
#define LOAD_QUAD(sample, feature) (*(global const float4 *)(x + AT(sample, feature)))
#endif

#ifdef DIRECT
#define ACCUMULATE(sum, a, b) fma((a) - (b), (a) - (b), sum)
#define DISTANCE(sum, norm_a, norm_b) (sum)
#else
#define ACCUMULATE(sum, a, b) fma((float4)(a), b, sum)
#define DISTANCE(sum, norm_a, norm_b) fmax((norm_a) + (norm_b)-2 * (sum), 0.0F)
#endif

/* Smaller entries are 0, so that no later product meets a subnormal number. */
static float4 gaussian(float4 distance, float gamma)
{
    const float4 exponent = -gamma * distance;

    return select(exp(exponent), (float4)0, exponent < NB_LEAST_EXPONENT);
}

/* Takes rows[sample][feature] of the samples from `first` on. */
kernel void lay_out(global const float *rows, uint first, uint stride, uint depth, global float *x)
{
    const uint sample = get_global_id(0), feature = get_global_id(1);

    x[AT(first + sample, feature)] = rows[(ulong)sample * depth + feature];
}

/* In the order of the products below, so that equal samples are at a distance of exactly 0. */
kernel void measure_norms(global const float *x, uint stride, uint depth, global float *norms)
{
    const uint sample = get_global_id(0);
    float sum = 0;

    for (uint feature = 0; feature < depth; feature++)
        sum = fma(x[AT(sample, feature)], x[AT(sample, feature)], sum);
    norms[sample] = sum;
}

/* Counts the tiles on and above the diagonal, column by column. */
static uint2 locate_tile(uint tile)
{
    uint column = (uint)((sqrt(8.0F * tile + 1) - 1) / 2);

    column -= column * (column + 1) / 2 > tile;
    column += (column + 1) * (column + 2) / 2 <= tile;
    return (uint2)(tile - column * (column + 1) / 2, column) * NB_MATRIX_TILE;
}

static void store_quad(global float *out, uint stride, uint row, uint column, float4 quad)
{
    *(global float4 *)(out + (ulong)row * stride + column) = quad;
}

/* Finishes the 4x4 entries at `row` and `column`, and with `mirror` their image too. */
static void store_block(global float *out, global const float *norms, uint stride, float gamma,
                        uint row, uint column, bool mirror, const float4 *sums)
{
    const float4 column_norms = *(global const float4 *)(norms + column);
    float4 v[4];

#pragma unroll
    for (int r = 0; r < 4; r++) {
        v[r] = DISTANCE(sums[r], norms[row + r], column_norms);
        if (gamma > 0)
            v[r] = gaussian(v[r], gamma);
        store_quad(out, stride, row + r, column, v[r]);
    }
    if (mirror) {
        store_quad(out, stride, column, row, (float4)(v[0].x, v[1].x, v[2].x, v[3].x));
        store_quad(out, stride, column + 1, row, (float4)(v[0].y, v[1].y, v[2].y, v[3].y));
        store_quad(out, stride, column + 2, row, (float4)(v[0].z, v[1].z, v[2].z, v[3].z));
        store_quad(out, stride, column + 3, row, (float4)(v[0].w, v[1].w, v[2].w, v[3].w));
    }
}

static void accumulate_block(float4 *sums, float4 rows, float4 columns)
{
    sums[0] = ACCUMULATE(sums[0], rows.x, columns);
    sums[1] = ACCUMULATE(sums[1], rows.y, columns);
    sums[2] = ACCUMULATE(sums[2], rows.z, columns);
    sums[3] = ACCUMULATE(sums[3], rows.w, columns);
}

/* A group makes one tile and its mirror image; a work item makes four blocks of 4x4, half a tile
 * apart. With a gamma of 0 the entries are the squared distances. */
kernel __attribute__((reqd_work_group_size(NB_TRAIN_GROUP, 1, 1))) void
make_matrix(global const float *restrict x, global const float *restrict norms, uint stride,
            uint depth, float gamma, global float *restrict out)
{
    local float4 rows[2][NB_MATRIX_DEPTH][QUADS], columns[2][NB_MATRIX_DEPTH][QUADS];
    const uint2 tile = locate_tile(get_group_id(0));
    const uint id = get_local_id(0), quad = id % QUADS, line = id / QUADS;
    /* 32 neighbours cover 4 by 8 blocks, so that both images are written in long runs. */
    const uint row = line / 2 * 4 + quad / 8, column = line % 2 * 8 + quad % 8;
    float4 next_rows = LOAD_QUAD(tile.x + 4 * quad, line);
    float4 next_columns = LOAD_QUAD(tile.y + 4 * quad, line);
    float4 sums[4][4] = {0};

    for (uint feature = NB_MATRIX_DEPTH, side = 0; feature <= depth;
         feature += NB_MATRIX_DEPTH, side ^= 1) {
        rows[side][line][quad] = next_rows;
        columns[side][line][quad] = next_columns;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (feature < depth) {
            next_rows = LOAD_QUAD(tile.x + 4 * quad, feature + line);
            next_columns = LOAD_QUAD(tile.y + 4 * quad, feature + line);
        }
#pragma unroll
        for (int f = 0; f < NB_MATRIX_DEPTH; f++) {
#pragma unroll
            for (int block = 0; block < 4; block++)
                accumulate_block(sums[block], rows[side][f][row + block / 2 * QUADS / 2],
                                 columns[side][f][column + block % 2 * QUADS / 2]);
        }
    }
#pragma unroll
    for (int block = 0; block < 4; block++)
        store_block(out, norms, stride, gamma, tile.x + 4 * (row + block / 2 * QUADS / 2),
                    tile.y + 4 * (column + block % 2 * QUADS / 2), tile.x != tile.y, sums[block]);
}

kernel void exponentiate(global const float4 *distances, float gamma, global float4 *out)
{
    out[get_global_id(0)] = gaussian(distances[get_global_id(0)], gamma);
}
