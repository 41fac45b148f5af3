/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels for AVX2. */
#include "kernels/x86/avx2.h"

#include "kernels/arithmetic.h"
#include "kernels/blend.h"
#include "kernels/edge-loops.h"
#include "kernels/simd/cells.h"
#include "kernels/simd/compare.h"
#include "kernels/simd/gradient.h"
#include "kernels/simd/mean.h"
#include "kernels/simd/mode.h"
#include "kernels/x86/rgb.h"

void nb_kernels_init_avx2(NbKernels *kernels)
{
    init_arithmetic(kernels);
    init_edges(kernels);
    kernels->cells[NB_PASS_TEXTURE] = texture;
    kernels->cells[NB_PASS_DETAIL] = detail;
    kernels->block[NB_PASS_MODE] = mode;
    kernels->block[NB_PASS_MEAN] = mean;
    kernels->block[NB_PASS_GRADIENT] = gradient;
    kernels->compare = compare;
    kernels->unpack = unpack_avx2;
    kernels->blend_8 = blend_8;
    kernels->blend_16 = blend_16;
}
