/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Detects the processor's instruction sets. */
#include "kernels/cpu.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/auxv.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#define UP_TO(flag) (2 * (flag)-1)

static const struct {
    const char *name;
    unsigned allowed;
} caps[] = {
    {"c", 0},
    {"neon", UP_TO(NB_CPU_DOTPROD)},
    {"avx2", UP_TO(NB_CPU_AVX2)},
    {"avx-vnni", UP_TO(NB_CPU_AVX_VNNI)},
    {"avx512", UP_TO(NB_CPU_AVX512_VNNI)},
};

unsigned nb_cpu_detect(void)
{
    unsigned flags = 0;

#if defined(__x86_64__)
    unsigned eax, ebx, ecx, edx;

    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    flags = NB_CPU_AVX2;
    /* Older compilers have no name for this one. */
    if (__get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & 1 << 4)
        flags |= NB_CPU_AVX_VNNI;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        flags |= NB_CPU_AVX512 | (__builtin_cpu_supports("avx512vnni") ? NB_CPU_AVX512_VNNI : 0);
#elif defined(__aarch64__)
    flags = NB_CPU_NEON | (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? NB_CPU_DOTPROD : 0);
#endif
    return flags;
}

unsigned nb_cpu_flags(void)
{
    const char *cap = getenv("NBCLASSIFY_CPU");

    for (size_t i = 0; cap && i < sizeof caps / sizeof *caps; i++) {
        if (strcasecmp(cap, caps[i].name) == 0)
            return nb_cpu_detect() & caps[i].allowed;
    }
    return nb_cpu_detect();
}

const char *nb_cpu_name(unsigned flags)
{
    size_t i = 0;

    while (flags & ~caps[i].allowed)
        i++;
    return caps[i].name;
}
