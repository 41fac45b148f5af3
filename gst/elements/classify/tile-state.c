/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What one stream remembers of its tiles from frame to frame, kept by region. */
#include "elements/classify/tile-state.h"

typedef struct NbRegionState {
    char *key;
    struct NbRegionState *twin; /* While matching: the next that has the same key. */
    gpointer blocks[NB_N_TILE_BLOCKS];
} NbRegionState;

void nb_tile_state_forget_block(NbTileState *state, NbTileBlock block)
{
    for (guint i = 0; i < state->n_regions; i++)
        g_clear_pointer(&state->regions[i].blocks[block], g_free);
}

void nb_tile_state_forget(NbTileState *state)
{
    for (NbTileBlock block = 0; block < NB_N_TILE_BLOCKS; block++)
        nb_tile_state_forget_block(state, block);
}

void nb_tile_state_clear(NbTileState *state)
{
    nb_tile_state_forget(state);
    while (state->n_regions > 0)
        g_free(state->regions[--state->n_regions].key);
    g_clear_pointer(&state->regions, g_free);
}

void nb_tile_state_set_regions(NbTileState *state, const NbRegion *regions, guint n_regions)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = state->n_regions; i-- > 0;) {
        NbRegionState *old = &state->regions[i];
        old->twin = g_hash_table_lookup(known, old->key);
        g_hash_table_insert(known, old->key, old);
    }

    NbRegionState *states = g_new0(NbRegionState, n_regions);
    for (guint i = 0; i < n_regions; i++) {
        const NbRect rect = regions[i].rect;
        states[i].key = g_strdup_printf("%d %d %d %d %s", rect.x, rect.y, rect.width, rect.height,
                                        regions[i].name);
        NbRegionState *old = g_hash_table_lookup(known, states[i].key);
        if (!old)
            continue;
        g_hash_table_insert(known, old->key, old->twin);
        for (NbTileBlock block = 0; block < NB_N_TILE_BLOCKS; block++)
            states[i].blocks[block] = g_steal_pointer(&old->blocks[block]);
    }
    nb_tile_state_clear(state);
    *state = (NbTileState){states, n_regions};
}

gboolean nb_tile_state_has(const NbTileState *state, guint region, NbTileBlock block)
{
    return state->regions[region].blocks[block] != NULL;
}

gpointer nb_tile_state_get(NbTileState *state, guint region, NbTileBlock block, gsize size,
                           gboolean *is_new)
{
    gpointer *data = &state->regions[region].blocks[block];
    *is_new = !*data;
    if (*is_new)
        *data = g_malloc0(size);
    return *data;
}
