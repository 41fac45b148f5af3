/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts an input into strips of samples, and those into the items that devices claim. */
#pragma once

#include "engine/io.h"

/* An item of a job. */
typedef struct NbRow {
    NbStrip strip;
    int above, below; /* With a margin: the heights of the tiles there, which may be 0. */
    NbRect cells;     /* With a network: see nb_row_cells(). */
    guint picture;
    gsize first_sample;
} NbRow;

/* Its arrays keep their room from one input to the next. */
typedef struct NbPlan {
    GArray *pictures; /* NbPicture */
    GArray *rows;     /* NbRow */
    /* Items are bands of single samples, whose sums have yet to be combined. */
    gboolean banded;
    gsize n_samples;
} NbPlan;

void nb_plan_init(NbPlan *plan);
void nb_plan_clear(NbPlan *plan);
void nb_plan_make(NbPlan *plan, const NbInput *input, const NbRecipe *recipe,
                  const NbMeasuring *measuring);

/* At most `n` of the samples of a row without a margin, from its `first` on; there may be none. */
NbRow nb_row_part(const NbRow *row, int first, int n);

/* The row of tiles that lies above (-1) or below (1) a row with a margin, or the row itself (0). */
NbRow nb_row_neighbour(const NbRow *row, int side);
/* Whether each of the two is the other's neighbour, so that their sums serve both. */
gboolean nb_row_follows(const NbRow *row, const NbRow *previous);
/* The pixels that measuring a row reads, with an even origin. */
NbRect nb_row_reach(const NbRow *row, const NbMeasuring *measuring);

static inline const NbRow *nb_plan_item(const NbPlan *plan, guint item)
{
    return &g_array_index(plan->rows, NbRow, item);
}

static inline const NbPicture *nb_plan_picture(const NbPlan *plan, const NbRow *row)
{
    return &g_array_index(plan->pictures, NbPicture, row->picture);
}
