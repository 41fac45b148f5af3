/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A panel: strips that follow each other in one view, so that a network's maps serve them all. */
#pragma once

#include "engine/plan.h"

typedef struct NbPanel {
    const NbRow *rows; /* Their cells start ever lower. */
    int n_rows;
    NbView view;
    NbRect cells; /* Around those of all rows. */
    int tallest;  /* The most rows of cells that one of them has. */
} NbPanel;

/* The cells that the row's samples take their features from. */
NbRect nb_row_cells(const NbRow *row, const NbPicture *picture, const NbNetworkUse *use);

NbPanel nb_panel_begin(const NbPlan *plan, const NbRow *row, const NbNetworkUse *use);
/* Takes in the plan's next row, if that belongs to the panel. */
gboolean nb_panel_extend(NbPanel *panel, const NbNetworkUse *use);

/* The picture's pixels under some positions of the first map, with an even origin. */
NbRect nb_view_reach(const NbView *view, NbRect positions);
