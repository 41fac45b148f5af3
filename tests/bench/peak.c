/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the multiply-adds a second of the network kernel's instructions, in a loop that touches no
 * memory: the most that this core could do. It follows NBCLASSIFY_CPU, and knows x86 alone. */
#include "compute/thread.h"
#include "kernels/cpu.h"

#include <stdio.h>

#define ROUNDS 200000
#define N_SUMS 12
#define TRIALS 40

/* Sums in registers 0 to 11, factors in 12 and 13, and products in 14. */
#define LOOP(step)                                                                                 \
    __asm__ volatile("vzeroall\n"                                                                  \
                     "1: .irp n, 0,1,2,3,4,5,6,7,8,9,10,11\n" step "\n.endr\n"                     \
                     "dec %0; jnz 1b; vzeroupper"                                                  \
                     : "+r"(left)                                                                  \
                     :                                                                             \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",       \
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
#define DOT(r) "vpdpbusd %%" r "12, %%" r "13, %%" r "\\n"
#define PARTS(r)                                                                                   \
    "vpmaddubsw %%" r "12, %%" r "13, %%" r "14; vpaddw %%" r "14, %%" r "\\n, %%" r "\\n"

static void run_loop(unsigned flags)
{
    long left = ROUNDS;

    if (flags & NB_CPU_AVX512_VNNI)
        LOOP(DOT("zmm"));
    else if (flags & NB_CPU_AVX512)
        LOOP(PARTS("zmm"));
    else if (flags & NB_CPU_AVX_VNNI)
        LOOP("%{vex%} " DOT("ymm"));
    else
        LOOP(PARTS("ymm"));
}

int main(void)
{
    const unsigned flags = nb_cpu_flags();
    const double started = nb_now();

    if (!(flags & NB_CPU_AVX2))
        return 1;
    for (int i = 0; i < TRIALS; i++)
        run_loop(flags);
    printf("%.0f\n",
           (flags & NB_CPU_AVX512 ? 64.0 : 32.0) * N_SUMS * ROUNDS * TRIALS / (nb_now() - started));
    return 0;
}
