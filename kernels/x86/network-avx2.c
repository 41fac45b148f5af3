/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's kernels for AVX2 and AVX-VNNI. */
#include "kernels/x86/avx2.h"

#include "kernels/cells-to-features.h"
#include "kernels/kernels.h"
#include "kernels/look.h"
#include "kernels/x86/widest-parts.h"

#define MOST_GROUPS 1
#define PATCH_UNIT(dot) 2
#define ADD_WIDEST_PARTS add_widest_parts
#define X86(name) _mm256_##name
#define REGISTER "x"
#define DOT "%{vex%} vpdpbusd"

typedef __m256i Bytes;

NB_INLINE Bytes in_order(Bytes packed)
{
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

#include "kernels/x86/winograd.h"

void nb_network_init_avx2(NbKernels *kernels, bool has_dot)
{
    kernels->look = look_at_row;
    kernels->convolve = has_dot ? convolve_by_dots : convolve_by_parts;
    kernels->convolve_two_rows = has_dot ? convolve_two_rows : NULL;
    kernels->pool = pool_cells;
}
