/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels for AVX-512. Those that work on one small block at a time stay with AVX2. */
#include "kernels/x86/avx512.h"

#include "kernels/arithmetic.h"
#include "kernels/simd/cells.h"

void nb_kernels_init_avx512(NbKernels *kernels)
{
    init_arithmetic(kernels);
    kernels->cells[NB_PASS_TEXTURE] = texture;
    kernels->cells[NB_PASS_DETAIL] = detail;
}
