/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixels -> sums, on this thread. */
#pragma once

#include "engine/plan.h"

/* The uses of nb_scratch(). */
typedef enum NbScratch {
    NB_SCRATCH_PIXELS,
    NB_SCRATCH_CELLS,
    NB_SCRATCH_TOTALS,
    NB_SCRATCH_SUMS,
    NB_SCRATCH_FEATURES,
    NB_SCRATCH_SHEET,
    NB_SCRATCH_MAPS,
    NB_SCRATCH_LOOK,
} NbScratch;

/* Where a strip lies among those that one thread measures in a row. */
typedef struct NbTurn {
    gboolean first, last;
} NbTurn;

/* Fills sums[sum][slot]; rows have room for NB_MAX_LANES past the strip's last slot. */
void nb_measure_row(const NbMeasuring *measuring, const NbPicture *picture, const NbRow *row,
                    NbTurn turn, float *sums, gsize stride);

/* Fills sums[sum] for a row that is one band of one sample. */
void nb_measure_band(const NbMeasuring *measuring, const NbPicture *picture, const NbRow *row,
                     NbTurn turn, gint64 *sums);

/* Makes `planes` hold a rectangle with an even origin, as NV12 in this thread's scratch. */
void nb_unpack_to_scratch(const NbPicture *picture, NbRect rect, NbPlanes *planes);
