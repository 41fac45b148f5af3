/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts an input into strips of samples, and those into the items that devices claim. */
#pragma once

#include "engine/engine.h"
#include "kernels/formulas/sums.h"

typedef struct NbRow {
    NbStrip strip;
    guint picture;
    gsize first_sample;
} NbRow;

/* Its arrays keep their room from one input to the next. */
typedef struct NbPlan {
    GArray *pictures; /* NbPicture */
    /* NbRow. With `context`, the rows before and after an item's are the tiles above and below it;
     * those outside the area are no items, and may be empty. */
    GArray *rows;
    GArray *items; /* guint: a row's index */
    /* Items are bands of single samples, whose sums have yet to be combined. */
    gboolean banded;
    gsize n_samples;
} NbPlan;

void nb_plan_init(NbPlan *plan);
void nb_plan_clear(NbPlan *plan);
void nb_plan_make(NbPlan *plan, const NbInput *input, const NbRecipe *recipe);

gsize nb_area_n_samples(const NbArea *area, const NbInput *input, const NbRecipe *recipe);

/* At most `n` of the samples of a row without a margin, from its `first` on; there may be none. */
NbRow nb_row_part(const NbRow *row, int first, int n);

/* The pixels that measuring a row reads, with an even origin. */
NbRect nb_row_reach(const NbRow *row, const NbMeasuring *measuring);

static inline const NbRow *nb_plan_item(const NbPlan *plan, guint item)
{
    return &g_array_index(plan->rows, NbRow, g_array_index(plan->items, guint, item));
}

static inline const NbPicture *nb_plan_picture(const NbPlan *plan, const NbRow *row)
{
    return &g_array_index(plan->pictures, NbPicture, row->picture);
}
