/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ascending orders of numbers, for qsort() and g_array_sort(). */
#pragma once

static inline int nb_compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;

    return (a > b) - (a < b);
}

static inline int nb_compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}
