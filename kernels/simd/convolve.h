/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's layer, in patches of positions x channels whose sums stay in registers. Each lane is
 * an output channel, and takes four inputs at a step.
 *
 * The includer defines:
 *   Bytes, Sums, Parts   vectors of bytes, of 32 bits, and of what adds products in 16 bits
 *   MOST_GROUPS          in a patch: 1 or 3
 *   PATCH_UNIT(dot)      a patch is one to three times this wide; with three groups, one or two
 *   four_inputs()        four bytes in every lane
 *   add_dot()            with the instruction for dot products
 *   add_parts(), widen() without it
 *   ADD_WIDEST_PARTS()   if it likes, its own add_products() for the widest patch without it
 *   scale_sums()         rounds to the nearest
 *   pack_outputs()       four vectors of sums -> one of bytes, plus the shortcut, from 0 to 127 */
#pragma once

#include "kernels/network.h"

#include <string.h>

#define PER_GROUP (NB_GROUP / NB_LANES) /* Vectors. */
#define MOST_VECTORS (MOST_GROUPS * PER_GROUP)
#define MOST_WIDTH (3 * PATCH_UNIT(true))

#define EACH(i, n)                                                                                 \
    NB_UNROLLED                                                                                    \
    for (ptrdiff_t i = 0; i < (n); i++)

/* All are known when it is compiled. */
typedef struct Patch {
    bool dot;
    int stride, n_groups, width;
} Patch;

NB_INLINE Bytes load_bytes(const void *from)
{
    Bytes bytes;

    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* One kernel row of one group of inputs. */
NB_INLINE void add_products(const Patch patch, const uint8_t *in, int n_columns,
                            const uint8_t *weights, ptrdiff_t group_weights,
                            Sums sums[MOST_WIDTH][MOST_VECTORS])
{
    const int n_vectors = patch.n_groups * PER_GROUP;
    const int n_parts = patch.dot ? 0 : patch.width * n_vectors;
    Parts parts[MOST_WIDTH][MOST_VECTORS];

#ifdef ADD_WIDEST_PARTS
    if (!patch.dot && patch.width == MOST_WIDTH) {
        ADD_WIDEST_PARTS(patch.stride, in, n_columns, weights, sums);
        return;
    }
#endif
    EACH (i, n_parts)
        parts[i / n_vectors][i % n_vectors] = (Parts){0};
    do {
        EACH (four, 4) {
            Bytes factors[MOST_VECTORS];

            EACH (v, n_vectors)
                factors[v] = load_bytes(weights + v / PER_GROUP * group_weights +
                                        (four * PER_GROUP + v % PER_GROUP) * sizeof(Bytes));
            EACH (x, patch.width) {
                const Bytes inputs = four_inputs(in + x * patch.stride * NB_GROUP + four * 4);

                EACH (v, n_vectors) {
                    if (patch.dot)
                        sums[x][v] = add_dot(sums[x][v], inputs, factors[v]);
                    else
                        parts[x][v] = add_parts(parts[x][v], inputs, factors[v]);
                }
            }
        }
        in += NB_GROUP;
        /* Or the compiler keeps the inputs for the next column, and spills the sums for them. */
        __asm__("" : "+r"(in));
        weights += (ptrdiff_t)NB_GROUP * NB_GROUP;
    } while (--n_columns > 0);
    EACH (i, n_parts)
        sums[i / n_vectors][i % n_vectors] += widen(parts[i / n_vectors][i % n_vectors]);
}

/* Where the groups of a patch find their shortcuts. */
typedef struct Shortcut {
    const uint8_t *start;
    ptrdiff_t stride;
} Shortcut;

NB_INLINE Shortcut find_shortcut(const NbConvolution *work, const uint8_t *middle_row, ptrdiff_t x,
                                 ptrdiff_t group)
{
    static const uint8_t nothing[MOST_WIDTH * NB_GROUP];
    Shortcut shortcut = {nothing, 0};

    if (work->layer->has_shortcut)
        shortcut = (Shortcut){middle_row + group * work->in_stride +
                                  (x + work->layer->window / 2) * NB_GROUP,
                              work->in_stride};
    /* The branch ends here: one that lasts past the products makes the compiler spill their sums.
     */
    __asm__("" : "+r"(shortcut.start), "+r"(shortcut.stride));
    return shortcut;
}

NB_INLINE void store_patch(const Patch patch, const NbConvolution *work, uint8_t *out,
                           ptrdiff_t group, Shortcut shortcut, Sums sums[MOST_WIDTH][MOST_VECTORS])
{
    const float *scales = (const float *)(work->packed + work->layer->scales_at) + group * NB_GROUP;
    const ptrdiff_t out_stride = work->out_stride;

    EACH (g, patch.n_groups) {
        EACH (store, patch.width * PER_GROUP / 4) {
            const ptrdiff_t at = store * (ptrdiff_t)sizeof(Bytes);
            Sums scaled[4];

            EACH (i, 4) {
                const ptrdiff_t v = g * PER_GROUP + i % PER_GROUP;

                scaled[i] = scale_sums(sums[(store * 4 + i) / PER_GROUP][v],
                                       vf_load(scales + v * NB_LANES));
            }
            const Bytes outputs =
                pack_outputs(scaled, load_bytes(shortcut.start + g * shortcut.stride + at));

            memcpy(out + (group + g) * out_stride + at, &outputs, sizeof outputs);
        }
    }
}

typedef void PatchFunc(Patch patch, const NbConvolution *work, const NbSpan *span, ptrdiff_t x,
                       ptrdiff_t group);

NB_INLINE void make_patch(const Patch patch, const NbConvolution *work, const NbSpan *span,
                          ptrdiff_t x, ptrdiff_t group)
{
    const NbLayer layer = *work->layer;
    const int n_vectors = patch.n_groups * PER_GROUP;
    const ptrdiff_t row_weights = (ptrdiff_t)layer.window * NB_GROUP * NB_GROUP;
    const ptrdiff_t group_weights = row_weights * layer.window * layer.n_inputs;
    const Sums *biases = (const Sums *)(work->packed + layer.biases_at) + group * PER_GROUP;
    const Shortcut shortcut = find_shortcut(work, span->in[layer.window / 2], x, group);
    const uint8_t *weights = work->packed + layer.weights_at + group * group_weights;
    const uint8_t *const *row = span->in;
    const uint8_t *in = *row;
    Sums sums[MOST_WIDTH][MOST_VECTORS];

    EACH (i, patch.width * n_vectors)
        sums[i / n_vectors][i % n_vectors] = biases[i % n_vectors];
    for (int left = layer.window * layer.n_inputs, input = 0;; weights += row_weights) {
        add_products(patch, in + x * patch.stride * NB_GROUP, layer.window, weights, group_weights,
                     sums);
        if (--left == 0)
            break;
        input = input + 1 < layer.n_inputs ? input + 1 : 0;
        in = input ? in + work->in_stride : *++row;
    }
    store_patch(patch, work, span->out[0] + x * NB_GROUP, group, shortcut, sums);
}

/* These groups' weights serve every span before the next are fetched. */
NB_INLINE void make_groups(PatchFunc *make, const bool dot, const int stride, const int n_groups,
                           const NbConvolution *work, int group)
{
    const int unit = PATCH_UNIT(dot), widest = (n_groups < 3 ? 3 : 2) * unit;

    for (const NbSpan *span = work->spans; span < work->spans + work->n_spans; span++) {
        int x = 0;

        for (; span->n - x > widest - unit; x += widest)
            make((Patch){dot, stride, n_groups, widest}, work, span, x, group);
        /* At most once. After an if and an else, Clang would join both calls into one of no
         * known width. */
        for (; n_groups < 3 && span->n - x > unit; x += 2 * unit)
            make((Patch){dot, stride, n_groups, 2 * unit}, work, span, x, group);
        if (span->n > x)
            make((Patch){dot, stride, n_groups, unit}, work, span, x, group);
    }
}

/* Not a loop: Clang would unroll it too late to know the counts of the loops inside. */
NB_INLINE void pick_groups(PatchFunc *make, const bool dot, const int stride, int n_groups,
                           const NbConvolution *work, int group)
{
    if (MOST_GROUPS < 3 || n_groups == 1)
        make_groups(make, dot, stride, 1, work, group);
    else if (n_groups == 2)
        make_groups(make, dot, stride, 2, work, group);
    else
        make_groups(make, dot, stride, 3, work, group);
}

NB_INLINE void make_layer(PatchFunc *make, const bool dot, const int most_stride,
                          const NbConvolution *work)
{
    const int n_outputs = work->layer->n_outputs;

    for (int group = 0, n; group < n_outputs; group += n) {
        n = nb_min(n_outputs - group == 3 ? 3 : nb_min(n_outputs - group, 2), MOST_GROUPS);
        if (most_stride == 1 || work->layer->stride == 1)
            pick_groups(make, dot, 1, n, work, group);
        else
            pick_groups(make, dot, 2, n, work, group);
    }
}

static void convolve_by_dots(const NbConvolution *work)
{
    make_layer(make_patch, true, 2, work);
}

static void convolve_by_parts(const NbConvolution *work)
{
    make_layer(make_patch, false, 2, work);
}
