/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds patches: tiles of one label that are joined by their sides. */
#include "elements/regions/patches.h"

#include "base/error.h"

/* A speckled map has a patch for every tile, so the smallest are thrown out along the way. */
#define MAX_HELD (4 * NB_MAX_REGIONS)

typedef struct Search {
    const GstNbResult *part;
    guint columns, rows;
    gint16 *labels; /* A copy, in which a tile that has been reached counts as skipped. */
    guint *queue;
} Search;

static void reach(Search *search, NbPatch *patch, guint tile)
{
    if (search->labels[tile] != patch->label)
        return;
    search->labels[tile] = GST_NB_LABEL_SKIPPED;
    search->queue[patch->n_tiles++] = tile;
}

static NbPatch flood(Search *search, guint first)
{
    const float *confidences = gst_nb_result_get_tile_confidences(search->part, NULL);
    NbPatch patch = {.label = search->labels[first]};
    guint left = G_MAXUINT, right = 0, top = first / search->columns, bottom = top;

    reach(search, &patch, first);
    for (guint i = 0; i < patch.n_tiles; i++) {
        guint tile = search->queue[i];
        guint column = tile % search->columns, row = tile / search->columns;

        left = MIN(left, column);
        right = MAX(right, column);
        bottom = MAX(bottom, row);
        patch.confidence += confidences[tile];
        if (column > 0)
            reach(search, &patch, tile - 1);
        if (column + 1 < search->columns)
            reach(search, &patch, tile + 1);
        if (row > 0)
            reach(search, &patch, tile - search->columns);
        if (row + 1 < search->rows)
            reach(search, &patch, tile + search->columns);
    }
    patch.confidence /= patch.n_tiles;
    gst_nb_result_get_tiles_rect(search->part, left, top, right - left + 1, bottom - top + 1,
                                 &patch.rect.x, &patch.rect.y, &patch.rect.width,
                                 &patch.rect.height);
    return patch;
}

/* Cropping after the classifier leaves tiles outside the frame. */
static gboolean clip(NbRect *rect, const GstNbResult *part)
{
    int width, height;

    gst_nb_result_get_frame_size(part, &width, &height);

    int right = MIN(rect->x + rect->width, width), bottom = MIN(rect->y + rect->height, height);

    rect->x = MAX(rect->x, 0);
    rect->y = MAX(rect->y, 0);
    rect->width = right - rect->x;
    rect->height = bottom - rect->y;
    return rect->width > 0 && rect->height > 0;
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    return (int)((const NbPatch *)b)->n_tiles - (int)((const NbPatch *)a)->n_tiles;
}

static void keep_largest(GArray *patches)
{
    g_array_sort(patches, largest_first);
    g_array_set_size(patches, NB_MAX_REGIONS);
}

/* Returns how many it has found. */
static guint search_part(const GstNbResult *part, const gboolean *chosen, guint min_tiles,
                         GArray *patches)
{
    guint n_found = 0;
    gsize n_tiles;
    const gint16 *labels = gst_nb_result_get_tile_labels(part, &n_tiles);
    Search search = {part, gst_nb_result_get_columns(part), gst_nb_result_get_rows(part),
                     g_memdup2(labels, n_tiles * sizeof *labels), g_new(guint, n_tiles)};

    for (guint tile = 0; tile < n_tiles; tile++) {
        if (search.labels[tile] == GST_NB_LABEL_SKIPPED || !chosen[1 + labels[tile]])
            continue;

        NbPatch patch = flood(&search, tile);

        if (patch.n_tiles < min_tiles || !clip(&patch.rect, part))
            continue;
        n_found++;
        g_array_append_val(patches, patch);
        if (patches->len == MAX_HELD)
            keep_largest(patches);
    }
    g_free(search.labels);
    g_free(search.queue);
    return n_found;
}

GArray *nb_find_patches(GstNbResult *result, const gboolean *chosen, guint min_tiles,
                        guint *n_found)
{
    GArray *patches = g_array_new(FALSE, FALSE, sizeof(NbPatch));

    *n_found = search_part(result, chosen, min_tiles, patches);
    for (guint i = 0; i < gst_nb_result_get_n_regions(result); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);

        *n_found += search_part(region, chosen, min_tiles, patches);
    }
    if (*n_found > NB_MAX_REGIONS)
        keep_largest(patches);
    return patches;
}
