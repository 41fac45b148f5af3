/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's kernels for AVX-512, with VNNI and without. */
#include "kernels/x86/avx512.h"

#include "kernels/cells-to-features.h"
#include "kernels/kernels.h"
#include "kernels/look.h"

#define MOST_GROUPS 3
#define PATCH_UNIT(dot) 4
#define X86(name) _mm512_##name
#define REGISTER "v"
#define DOT "vpdpbusd"

typedef __m512i Bytes;

NB_INLINE Bytes in_order(Bytes packed)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), packed);
}

#include "kernels/x86/winograd.h"

void nb_network_init_avx512(NbKernels *kernels, bool has_dot)
{
    kernels->look = look_at_row;
    kernels->convolve = has_dot ? convolve_by_dots : convolve_by_parts;
    kernels->convolve_two_rows = has_dot ? convolve_two_rows : NULL;
    kernels->pool = pool_cells;
}
