/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which instruction sets the kernels may use, and what all processors have in common. */
#pragma once

#include "kernels/api.h"

#define NB_CACHE_LINE 64

/* Where two have the same kernel, the higher flag wins. */
typedef enum NbCpuFlag {
    NB_CPU_NEON = 1 << 0,
    NB_CPU_DOTPROD = 1 << 1,
    NB_CPU_AVX2 = 1 << 2,
    NB_CPU_AVX_VNNI = 1 << 3,
    NB_CPU_AVX512 = 1 << 4,
    NB_CPU_AVX512_VNNI = 1 << 5,
} NbCpuFlag;

/* What this processor runs. */
NB_API unsigned nb_cpu_detect(void);
/* The same, less what the environment's NBCLASSIFY_CPU rules out. */
NB_API unsigned nb_cpu_flags(void);
/* The lowest value of NBCLASSIFY_CPU that allows all of these. */
NB_API const char *nb_cpu_name(unsigned flags);
