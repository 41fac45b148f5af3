/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures annotated images several at a time, and keeps the samples that have a label. */
#include "tool/sources/batch.h"

#include "engine/scene.h"

#include <math.h>

/* Enough work to share out, and little enough to be in cache still. */
#define FULL_PIXELS (2 << 20)
#define FULL_VALUES (1 << 20)
/* Coarse, so that like examples agree on a size. */
#define SIZE_UNIT 32
#define LEAST_FOUND_SIZE 64

typedef struct BatchItem {
    NbAnnotated annotated;
    NbLayout *layout;
} BatchItem;

struct NbBatch {
    NbEngine *engine;
    NbDataset *dataset;
    GArray *origins;

    GArray *items, *pictures, *areas;
    gsize n_pixels, n_samples;
};

static void clear_item(gpointer data)
{
    BatchItem *item = data;

    nb_annotated_clear(&item->annotated);
    nb_layout_free(item->layout);
}

NbBatch *nb_batch_new(NbEngine *engine, NbDataset *dataset, GArray *origins)
{
    NbBatch *batch = g_new(NbBatch, 1);

    *batch = (NbBatch){engine,
                       dataset,
                       origins,
                       .items = g_array_new(FALSE, FALSE, sizeof(BatchItem)),
                       .pictures = g_array_new(FALSE, FALSE, sizeof(NbPicture)),
                       .areas = g_array_new(FALSE, FALSE, sizeof(NbArea))};
    g_array_set_clear_func(batch->items, clear_item);
    return batch;
}

void nb_batch_free(NbBatch *batch)
{
    g_array_unref(batch->items);
    g_array_unref(batch->pictures);
    g_array_unref(batch->areas);
    g_free(batch);
}

static NbRect sample_rect(const NbRecipe *recipe, const NbPlace *place, gsize index)
{
    if (recipe->scope == NB_SCOPE_WHOLE)
        return place->rect;
    const int size = (int)recipe->tile_size;
    const int x = (int)(index % place->columns) * size, y = (int)(index / place->columns) * size;

    return (NbRect){place->rect.x + x, place->rect.y + y, MIN(size, place->rect.width - x),
                    MIN(size, place->rect.height - y)};
}

static gboolean is_example(const NbRecipe *recipe, const NbAnnotations *annotations,
                           const NbPlace *place, NbRect tile)
{
    const NbRect drawn = g_array_index(annotations->regions, NbRegion, place->region).rect;

    if (!nb_has_data(annotations->presence.labels, annotations->presence.width, tile))
        return FALSE;
    if (recipe->scope == NB_SCOPE_WHOLE)
        return TRUE;
    if (annotations->full_tiles_only)
        return MIN(tile.width, tile.height) == (int)recipe->tile_size;
    /* Rounding an odd origin down can leave a sliver of one pixel, which nobody drew. */
    return tile.x - place->rect.x < drawn.width && tile.y - place->rect.y < drawn.height;
}

static gint64 area_of(const NbPlace *place)
{
    return (gint64)place->rect.width * place->rect.height;
}

/* Tools that write JSON show a small shape on top of a large one, as a car on a road. */
static gboolean is_covered(const NbRecipe *recipe, const BatchItem *item, const NbPlace *place,
                           NbRect tile)
{
    const NbAnnotations *annotations = item->annotated.annotations;
    const guint8 *labels = annotations->labels->data;

    if (recipe->scope == NB_SCOPE_WHOLE ||
        !g_array_index(annotations->regions, NbRegion, place->region).item)
        return FALSE;
    for (guint i = 0; i < item->layout->n_places; i++) {
        const NbPlace *top = &item->layout->places[i];
        const int x = tile.x + tile.width / 2 - top->rect.x;
        const int y = tile.y + tile.height / 2 - top->rect.y;

        if (x >= 0 && y >= 0 && x < top->rect.width && y < top->rect.height &&
            labels[top->region] != labels[place->region] && area_of(top) < area_of(place) &&
            (!top->wanted ||
             top->wanted[y / recipe->tile_size * top->columns + x / recipe->tile_size]))
            return TRUE;
    }
    return FALSE;
}

static void append_place(NbBatch *batch, const BatchItem *item, const NbPlace *place,
                         const float *features)
{
    NbDataset *dataset = batch->dataset;
    const NbAnnotated *annotated = &item->annotated;
    const NbAnnotations *annotations = annotated->annotations;

    for (gsize i = 0; i < (gsize)place->columns * place->rows; i++) {
        NbOrigin origin = {annotated->file, annotated->frame,
                           sample_rect(&dataset->recipe, place, i)};

        if ((place->wanted && !place->wanted[i]) ||
            !is_example(&dataset->recipe, annotations, place, origin.rect) ||
            is_covered(&dataset->recipe, item, place, origin.rect))
            continue;
        const guint8 label = annotations->mask.labels
                                 ? nb_mask_label(&annotations->mask, origin.rect)
                                 : annotations->labels->data[place->region];

        if (label == NB_UNLABELLED)
            continue;
        nb_dataset_append(dataset, features + (place->first_sample + i) * dataset->n_features,
                          label, annotated->first_group + place->region, annotated->augmented);
        origin.rect.x += annotated->x;
        origin.rect.y += annotated->y;
        if (batch->origins)
            g_array_append_val(batch->origins, origin);
    }
}

/* Enlarging a sample enlarges its noise and the marks of compression, which a network then takes
 * for texture. So small samples are seen at about their own size. */
static guint find_size(const NbInput *input)
{
    double pixels = 0;

    for (guint i = 0; i < input->n_areas; i++)
        pixels += (double)input->areas[i].rect.width * input->areas[i].rect.height;
    const guint side = (guint)sqrt(pixels / input->n_areas);

    return CLAMP(side - side % SIZE_UNIT, LEAST_FOUND_SIZE, NB_DEFAULT_SIZE);
}

void nb_batch_flush(NbBatch *batch)
{
    NbRecipe *recipe = &batch->dataset->recipe;
    const guint n_features = batch->dataset->n_features;
    const NbInput input = {
        .pictures = (const NbPicture *)batch->pictures->data,
        .n_pictures = batch->pictures->len,
        .areas = (const NbArea *)batch->areas->data,
        .n_areas = batch->areas->len,
    };

    if (batch->n_samples > 0) {
        g_autofree float *features = g_new(float, batch->n_samples *n_features);
        const float *next = features;

        if (nb_recipe_network(recipe) && recipe->scope == NB_SCOPE_WHOLE && !recipe->size)
            recipe->size = find_size(&input);
        nb_engine_measure(batch->engine, recipe, &input, features);
        for (guint i = 0; i < batch->items->len; i++) {
            const BatchItem *item = &g_array_index(batch->items, BatchItem, i);

            for (guint place = 0; place < item->layout->n_places; place++)
                append_place(batch, item, &item->layout->places[place], next);
            next += item->layout->n_samples * n_features;
        }
    }
    g_array_set_size(batch->items, 0);
    g_array_set_size(batch->pictures, 0);
    g_array_set_size(batch->areas, 0);
    batch->n_pixels = batch->n_samples = 0;
}

void nb_batch_add(const NbAnnotated *annotated, gpointer data)
{
    NbBatch *batch = data;
    const NbPicture *picture = &annotated->image->picture;
    const GArray *regions = annotated->annotations->regions;
    const BatchItem item = {
        nb_annotated_copy(annotated),
        nb_layout_new((const NbRegion *)regions->data, regions->len, picture->width,
                      picture->height, &batch->dataset->recipe, 0),
    };
    const NbInput *input = nb_layout_input(item.layout, picture);

    for (guint i = 0; i < input->n_areas; i++) {
        NbArea area = input->areas[i];

        area.picture += batch->pictures->len;
        g_array_append_val(batch->areas, area);
    }
    g_array_append_vals(batch->pictures, input->pictures, input->n_pictures);
    g_array_append_val(batch->items, item);
    nb_looks_add(&batch->dataset->looks, picture);
    batch->n_pixels += (gsize)picture->width * picture->height;
    batch->n_samples += item.layout->n_samples;
    if (batch->n_pixels >= FULL_PIXELS ||
        batch->n_samples * batch->dataset->n_features >= FULL_VALUES)
        nb_batch_flush(batch);
}
