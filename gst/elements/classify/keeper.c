/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caches the engine's raw output, so that later steps need not know which samples were reused. */
#include "elements/classify/keeper.h"

#include "elements/memory.h"
#include "engine/changes.h"

#include <string.h>

void nb_forget_changes(NbTileState *state)
{
    nb_tile_state_forget_block(state, NB_TILE_BASELINE);
    nb_tile_state_forget_block(state, NB_TILE_KEPT);
}

static gsize get_sample_size(const NbOutputArrays *arrays)
{
    gsize size = 0;
    for (guint i = 0; i < NB_N_OUTPUT_ARRAYS; i++)
        size += arrays->at[i].data ? arrays->at[i].sample_size : 0;
    return size;
}

static gboolean check_memory(const NbInput *input, const NbRecipe *recipe, gsize sample_size,
                             const NbTileState *state, GError **error)
{
    guint64 bytes = 0;
    for (guint i = 0; i < input->n_areas; i++) {
        if (nb_tile_state_has(state, i, NB_TILE_BASELINE))
            continue;
        const NbComparison comparison = nb_comparison_plan(input, i, recipe);
        bytes += nb_comparison_baseline_size(&comparison) +
                 nb_area_n_samples(&input->areas[i], input, recipe) * sample_size;
    }
    return nb_check_memory(bytes, error, "change-threshold on %u area%s", input->n_areas,
                           input->n_areas == 1 ? "" : "s");
}

/* Of `n` samples from `first` on, the stale ones go into `kept`, and the others come from there.
 * With no `stale`, all go in. */
static void exchange(const NbOutputArrays *arrays, gsize first, gsize n, const guint8 *stale,
                     guint8 *kept)
{
    for (gsize start = 0, end; start < n; start = end) {
        const gboolean is_stale = !stale || stale[start];
        const guint8 *other = stale ? memchr(stale + start, !is_stale, n - start) : NULL;
        guint8 *array = kept;
        end = other ? (gsize)(other - stale) : n;
        for (const NbOutputArray *at = arrays->at; at < arrays->at + NB_N_OUTPUT_ARRAYS; at++) {
            if (!at->data)
                continue;
            guint8 *old = array + start * at->sample_size;
            guint8 *now = at->data + (first + start) * at->sample_size;
            memcpy(is_stale ? old : now, is_stale ? now : old, (end - start) * at->sample_size);
            array += n * at->sample_size;
        }
    }
}

gboolean nb_classify_changes(NbEngine *engine, NbModel *model, const NbInput *input,
                             const NbOutput *output, double threshold, NbTileState *state,
                             GError **error)
{
    const NbRecipe *recipe = &model->recipe;
    const NbOutputArrays arrays = nb_output_arrays(output, model->n_classes);
    const gsize sample_size = get_sample_size(&arrays);
    if (!check_memory(input, recipe, sample_size, state, error))
        return FALSE;

    g_autofree guint8 *stale = g_malloc(nb_input_n_samples(input, recipe));
    g_autofree NbArea *areas = g_memdup2(input->areas, input->n_areas * sizeof(NbArea));
    gboolean is_new;
    for (gsize i = 0, first = 0; i < input->n_areas; i++) {
        const NbComparison comparison = nb_comparison_plan(input, i, recipe);
        NbBaseline *baseline = nb_tile_state_get(state, i, NB_TILE_BASELINE,
                                                 nb_comparison_baseline_size(&comparison), &is_new);
        nb_find_changes(&comparison, threshold, baseline, is_new, stale + first);
        areas[i].wanted = stale + first;
        first += nb_area_n_samples(&areas[i], input, recipe);
    }

    NbInput changed = *input;
    changed.areas = areas;
    nb_engine_classify(engine, model, &changed, output);
    for (guint i = 0; i < input->n_areas; i++) {
        const gsize n = nb_area_n_samples(&input->areas[i], input, recipe);
        guint8 *kept = nb_tile_state_get(state, i, NB_TILE_KEPT, n * sample_size, &is_new);
        exchange(&arrays, areas[i].wanted - stale, n, is_new ? NULL : areas[i].wanted, kept);
    }
    return TRUE;
}
