/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops in which the overlay spends its time. */
#pragma once

#include <glib.h>

/* Changes `n` values in each row. Bytes become (value * keep + add) / 256. Little-endian values of
 * 16 bits become (value * keep / 256 + add) & mask. `keep` is at most 256, and nothing overflows.
 */
typedef void NbBlendFunc(guint8 *rows, ptrdiff_t stride, int n_rows, const guint16 *keep,
                         const guint16 *add, int n, guint16 mask);

/* The fastest that nb_cpu_level() allows, for values of 16 bits or of 8. */
NbBlendFunc *nb_blend_choose(gboolean wide);
