/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* add_products() of simd/convolve.h for AVX2 without VNNI, on 6 positions x 16 channels. That takes
 * all sixteen registers, and GCC spills several, which costs an eighth of a network's time.
 *
 *   ymm0-5, ymm10-15  each position's parts, for channels 0 to 7 and 8 to 15
 *   ymm6, ymm7        those channels' weights for four inputs
 *   ymm8, ymm9        a position's four inputs, and their products */
#pragma once

#include "kernels/network.h"

_Static_assert(NB_GROUP == 16, "The assembly has the offsets of this size");

#define FOR(name, values, body) ".irp " name "," values "\n" body ".endr\n"
#define EACH_POSITION(body) FOR("x", "0,1,2,3,4,5", body)

#define LOAD_WEIGHTS                                                                               \
    "vmovdqu \\four * 64(%[weights]), %%ymm6\n"                                                    \
    "vmovdqu \\four * 64 + 32(%[weights]), %%ymm7\n"
#define LOAD_INPUTS "vbroadcastss \\x * %c[step] + \\four * 4(%[in]), %%ymm8\n"
#define EACH_FOUR(fours, body) FOR("four", fours, LOAD_WEIGHTS EACH_POSITION(LOAD_INPUTS body))

#define SET_PARTS                                                                                  \
    "vpmaddubsw %%ymm6, %%ymm8, %%ymm\\x\n"                                                        \
    "vpmaddubsw %%ymm7, %%ymm8, %%ymm1\\x\n"
#define ADD_TO_PARTS                                                                               \
    "vpmaddubsw %%ymm6, %%ymm8, %%ymm9\n"                                                          \
    "vpmaddubsw %%ymm7, %%ymm8, %%ymm8\n"                                                          \
    "vpaddw %%ymm9, %%ymm\\x, %%ymm\\x\n"                                                          \
    "vpaddw %%ymm8, %%ymm1\\x, %%ymm1\\x\n"
#define ADD_TO_SUMS(part, offset)                                                                  \
    "vpmaddwd %%ymm6, " part ", " part "\n"                                                        \
    "vpaddd \\x * 64 + " offset "(%[sums]), " part ", " part "\n"                                  \
    "vmovdqu " part ", \\x * 64 + " offset "(%[sums])\n"

/* The first products set the parts, so the loop over columns is entered after them. */
// clang-format off
#define ADD_COLUMNS(stride)                                                                        \
    __asm__ volatile(EACH_FOUR("0", SET_PARTS)                                                     \
                     "jmp 2f\n"                                                                    \
                     "1:\n" EACH_FOUR("0", ADD_TO_PARTS)                                           \
                     "2:\n" EACH_FOUR("1,2,3", ADD_TO_PARTS)                                       \
                     "add $16, %[in]; add $256, %[weights]; dec %[left]; jnz 1b\n"                 \
                     "vbroadcastss %[ones], %%ymm6\n"                                              \
                     EACH_POSITION(ADD_TO_SUMS("%%ymm\\x", "0") ADD_TO_SUMS("%%ymm1\\x", "32"))    \
                     : [in] "+&r"(in), [weights] "+&r"(weights), [left] "+&r"(n_columns)           \
                     : [sums] "r"(sums), [ones] "m"(ones), [step] "i"((stride) * NB_GROUP)         \
                     : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",     \
                       "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
// clang-format on

NB_INLINE void add_widest_parts(int stride, const uint8_t *in, int n_columns,
                                const uint8_t *weights, void *sums)
{
    static const int16_t ones[2] = {1, 1};

    if (stride == 1)
        ADD_COLUMNS(1);
    else
        ADD_COLUMNS(2);
}
