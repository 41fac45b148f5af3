/* The table of feature sets. */
#include "kernels/sets.h"

const NbSetInfo nb_sets[NB_N_SETS] = {
    [NB_SET_MODE] = {"mode", 3, true},          [NB_SET_MEAN] = {"mean", 3, true},
    [NB_SET_TEXTURE] = {"texture", 20, true},   [NB_SET_DETAIL] = {"detail", 60, true},
    [NB_SET_GRADIENT] = {"gradient", 8, true},  [NB_SET_CONTEXT] = {"context", 20, false},
    [NB_SET_POSITION] = {"position", 2, false},
};
