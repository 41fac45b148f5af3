/* The table of feature sets. */
#pragma once

#include "kernels/api.h"

#include <stdbool.h>

typedef enum NbSet {
    NB_SET_MODE,
    NB_SET_MEAN,
    NB_SET_TEXTURE,
    NB_SET_DETAIL,
    NB_SET_GRADIENT,
    NB_SET_CONTEXT,
    NB_SET_POSITION,
    NB_N_SETS,
} NbSet;

typedef struct NbSetInfo {
    const char *name;
    unsigned n_features;
    bool per_block; /* Otherwise once a sample. */
} NbSetInfo;

NB_API extern const NbSetInfo nb_sets[NB_N_SETS];
