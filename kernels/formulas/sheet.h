/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Some columns of a sheet: NB_SPAN vectors of samples that are scored together, so that each of the
 * model's numbers is loaded once for all of them. */
#pragma once

#include "kernels/formulas/math.h"
#include "kernels/formulas/scoring.h"

typedef struct NbSheet {
    NB_GLOBAL float *columns;
    nb_long stride;
} NbSheet;

#define NB_EACH_VECTOR(v)                                                                          \
    NB_UNROLLED                                                                                    \
    for (int v = 0; v < NB_SPAN; v++)

NB_INLINE vf nb_get(NbSheet sheet, int row, int vector)
{
    return vf_load(sheet.columns + row * sheet.stride + (nb_long)vector * NB_SPAN_STEP);
}

NB_INLINE void nb_put(NbSheet sheet, int row, int vector, vf value)
{
    vf_store(sheet.columns + row * sheet.stride + (nb_long)vector * NB_SPAN_STEP, value);
}
