/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which instruction sets the kernels may use, and what all processors have in common. */
#pragma once

#include "kernels/api.h"

#include <stdbool.h>

#define NB_CACHE_LINE 64

typedef enum NbCpuLevel {
    NB_CPU_C,
    NB_CPU_NEON,
    NB_CPU_AVX2,
    NB_CPU_AVX512,
    NB_N_CPU_LEVELS,
} NbCpuLevel;

NB_API const char *nb_cpu_level_name(NbCpuLevel level);

/* Whether this build has the level, and this processor runs it. */
NB_API bool nb_cpu_supports(NbCpuLevel level);

/* The best supported level that the environment's NBCLASSIFY_CPU allows. */
NB_API NbCpuLevel nb_cpu_level(void);
