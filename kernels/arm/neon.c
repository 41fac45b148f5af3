/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels for NEON. */
#include "kernels/arm/neon.h"

#include "kernels/arithmetic.h"
#include "kernels/simd/cells.h"
#include "kernels/simd/compare.h"
#include "kernels/simd/gradient.h"
#include "kernels/simd/mean.h"
#include "kernels/simd/mode.h"
#include "kernels/simd/unpack.h"

void nb_kernels_init_neon(NbKernels *kernels)
{
    init_arithmetic(kernels);
    kernels->cells[NB_PASS_TEXTURE] = texture;
    kernels->cells[NB_PASS_DETAIL] = detail;
    kernels->block[NB_PASS_MODE] = mode;
    kernels->block[NB_PASS_MEAN] = mean;
    kernels->block[NB_PASS_GRADIENT] = gradient;
    kernels->compare = compare;
    kernels->unpack = unpack;
}
