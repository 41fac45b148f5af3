/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects the processor's instruction sets. */
#include "kernels/cpu.h"

#include <stdlib.h>
#include <strings.h>

static const char *const names[NB_N_CPU_LEVELS] = {
    [NB_CPU_C] = "c",
    [NB_CPU_NEON] = "neon",
    [NB_CPU_AVX2] = "avx2",
    [NB_CPU_AVX512] = "avx512",
};

const char *nb_cpu_level_name(NbCpuLevel level)
{
    return names[level];
}

bool nb_cpu_supports(NbCpuLevel level)
{
#if defined(__x86_64__)
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");

    if (level == NB_CPU_AVX2)
        return avx2;
    if (level == NB_CPU_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (level == NB_CPU_NEON)
        return true;
#endif
    return level == NB_CPU_C;
}

NbCpuLevel nb_cpu_level(void)
{
    const char *cap = getenv("NBCLASSIFY_CPU");
    NbCpuLevel best = NB_CPU_C;

    for (NbCpuLevel level = NB_CPU_C; level < NB_N_CPU_LEVELS; level++) {
        if (nb_cpu_supports(level))
            best = level;
        if (cap && strcasecmp(cap, names[level]) == 0)
            break;
    }
    return best;
}
