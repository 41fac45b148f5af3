/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops in which the overlay spends its time, written for the compiler to vectorise. */
#include "elements/overlay/blend.h"

#include "kernels/cpu.h"

#define INLINED static inline __attribute__((always_inline))

INLINED void blend_bytes(guint8 *restrict rows, ptrdiff_t stride, int n_rows,
                         const guint16 *restrict keep, const guint16 *restrict add, int n)
{
    for (; n_rows > 0; n_rows--, rows += stride) {
        for (int i = 0; i < n; i++)
            rows[i] = (guint16)(rows[i] * keep[i] + add[i]) >> 8;
    }
}

static void blend_8(guint8 *rows, ptrdiff_t stride, int n_rows, const guint16 *keep,
                    const guint16 *add, int n, guint16 mask)
{
    blend_bytes(rows, stride, n_rows, keep, add, n);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void blend_8_avx2(guint8 *rows, ptrdiff_t stride, int n_rows,
                                                         const guint16 *keep, const guint16 *add,
                                                         int n, guint16 mask)
{
    blend_bytes(rows, stride, n_rows, keep, add, n);
}
#endif

/* In halves, so that every product fits 16 bits. */
static void blend_16(guint8 *restrict rows, ptrdiff_t stride, int n_rows,
                     const guint16 *restrict keep, const guint16 *restrict add, int n, guint16 mask)
{
    typedef guint16 Unaligned __attribute__((aligned(1)));

    for (; n_rows > 0; n_rows--, rows += stride) {
        Unaligned *values = (Unaligned *)rows;

        for (int i = 0; i < n; i++) {
            guint16 value = GUINT16_FROM_LE(values[i]);
            guint16 kept = (value >> 8) * keep[i] + ((guint16)((value & 0xff) * keep[i]) >> 8);

            values[i] = GUINT16_TO_LE((kept + add[i]) & mask);
        }
    }
}

NbBlendFunc *nb_blend_choose(gboolean wide)
{
#ifdef __x86_64__
    if (!wide && nb_cpu_level() >= NB_CPU_AVX2)
        return blend_8_avx2;
#endif
    return wide ? blend_16 : blend_8;
}
