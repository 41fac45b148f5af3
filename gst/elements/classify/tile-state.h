/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one stream remembers of its tiles from frame to frame, kept by region. */
#pragma once

#include "base/region.h"

/* Each region has one block of memory for each of these. */
typedef enum NbTileBlock {
    NB_TILE_AVERAGES,  /* Smoothing's. */
    NB_TILE_ANOMALIES, /* The same. */
    NB_TILE_BASELINE,  /* change-threshold's: the pixels that were classified... */
    NB_TILE_KEPT,      /* ...and what the engine gave for them. */
    NB_N_TILE_BLOCKS,
} NbTileBlock;

/* All zero has no regions. One thread at a time. */
typedef struct NbTileState {
    struct NbRegionState *regions;
    guint n_regions;
} NbTileState;

void nb_tile_state_clear(NbTileState *state);

/* Sets the regions. One keeps its blocks for as long as its name and rectangle stay the same,
 * wherever it moves in the list. */
void nb_tile_state_set_regions(NbTileState *state, const NbRegion *regions, guint n_regions);

/* Keeps the regions, but drops their blocks. Needed whenever a block's size would change. */
void nb_tile_state_forget(NbTileState *state);
void nb_tile_state_forget_block(NbTileState *state, NbTileBlock block);

gboolean nb_tile_state_has(const NbTileState *state, guint region, NbTileBlock block);

/* A block of the region at that index. If it has none, it gets `size` zeros, and `is_new` is set.
 */
gpointer nb_tile_state_get(NbTileState *state, guint region, NbTileBlock block, gsize size,
                           gboolean *is_new);
