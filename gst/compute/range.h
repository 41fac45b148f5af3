/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranges of a job's items, and the work in them. */
#pragma once

#include <glib.h>

typedef struct NbRange {
    guint first, count;
} NbRange;

/* work[i] is all the work before item i. */
static inline double nb_range_work(const double *work, NbRange range)
{
    return work[range.first + range.count] - work[range.first];
}
