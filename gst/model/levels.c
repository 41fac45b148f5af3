/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading and describing levels. */
#include "model/levels.h"

#include <math.h>
#include <string.h>

#define MAX_BAND 65535
/* A decimal number of this many digits survives being a double. */
#define NUMBER_FORMAT "%.15g"

static gboolean parse_number(char *text, double *number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE], *end;
    const double typed = g_ascii_strtod(g_strstrip(text), &end);

    *number = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, NUMBER_FORMAT, typed), NULL);
    return end != text && *end == '\0';
}

gboolean nb_levels_parse_range(NbLevels *levels, const char *text, GError **error)
{
    if (!text)
        return TRUE;
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    double low, high;

    if (g_strv_length(parts) != 2 || !parse_number(parts[0], &low) ||
        !parse_number(parts[1], &high) || !isnormal((float)(high - low)) || high < low)
        return nb_fail(error, NB_ERROR_USAGE,
                       "the range is \"%s\", not a low and a higher value such as 0:3000", text);
    levels->low = low;
    levels->high = high;
    return TRUE;
}

gboolean nb_levels_parse_bands(NbLevels *levels, const char *text, GError **error)
{
    if (!text)
        return TRUE;
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    const guint n = g_strv_length(parts);

    for (guint i = 0; i < G_N_ELEMENTS(levels->bands); i++) {
        guint64 band;

        if ((n != 1 && n != 3) ||
            !g_ascii_string_to_unsigned(g_strstrip(parts[i % n]), 10, 1, MAX_BAND, &band, NULL))
            return nb_fail(error, NB_ERROR_USAGE,
                           "the bands are \"%s\", not three numbers from 1 such as 4,3,2, or one",
                           text);
        levels->bands[i] = band;
    }
    return TRUE;
}

char *nb_levels_range_text(const NbLevels *levels)
{
    char low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE];

    if (!nb_levels_have_range(levels))
        return NULL;
    return g_strconcat(g_ascii_formatd(low, sizeof low, NUMBER_FORMAT, levels->low), ":",
                       g_ascii_formatd(high, sizeof high, NUMBER_FORMAT, levels->high), NULL);
}

char *nb_levels_bands_text(const NbLevels *levels)
{
    if (!nb_levels_have_bands(levels))
        return NULL;
    return g_strdup_printf("%u,%u,%u", levels->bands[0], levels->bands[1], levels->bands[2]);
}

gboolean nb_levels_equal(const NbLevels *a, const NbLevels *b)
{
    return a->low == b->low && a->high == b->high &&
           memcmp(a->bands, b->bands, sizeof a->bands) == 0;
}
