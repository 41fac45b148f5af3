/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fills the table of kernels for the instruction sets at hand. */
#include "kernels/kernels.h"

#include <pthread.h>

static NbKernels best;

void nb_kernels_init(NbKernels *kernels, unsigned flags)
{
    nb_kernels_init_c(kernels);
#if defined(__x86_64__)
    if (flags & NB_CPU_AVX2)
        nb_kernels_init_avx2(kernels);
    if (flags & NB_CPU_AVX512)
        nb_kernels_init_avx512(kernels);
#elif defined(__aarch64__)
    if (flags & NB_CPU_NEON)
        nb_kernels_init_neon(kernels);
#endif
}

static void choose_best(void)
{
    nb_kernels_init(&best, nb_cpu_flags());
}

const NbKernels *nb_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_best);
    return &best;
}
