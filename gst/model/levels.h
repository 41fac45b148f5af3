/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Levels: which bands of a picture, and which values of a deep one, become 8-bit colour. */
#pragma once

#include "base/error.h"

/* All zeros chooses nothing. */
typedef struct NbLevels {
    double low, high; /* The samples that are black and white, where there are more than 8 bits. */
    guint bands[3];   /* Those that are red, green and blue, counted from 1. */
} NbLevels;

static inline gboolean nb_levels_have_range(const NbLevels *levels)
{
    return levels->low < levels->high;
}

static inline gboolean nb_levels_have_bands(const NbLevels *levels)
{
    return levels->bands[0] > 0;
}

/* Each reads a field as users type it ("-5:40.5"; "4,3,2", or "4" for grey), or fails with
 * NB_ERROR_USAGE. NULL text changes nothing. */
NB_API gboolean nb_levels_parse_range(NbLevels *levels, const char *text, GError **error);
NB_API gboolean nb_levels_parse_bands(NbLevels *levels, const char *text, GError **error);

/* Text that reads back exactly, or NULL if the field is not chosen. Free it with g_free(). */
NB_API char *nb_levels_range_text(const NbLevels *levels);
NB_API char *nb_levels_bands_text(const NbLevels *levels);

NB_API gboolean nb_levels_equal(const NbLevels *a, const NbLevels *b);
