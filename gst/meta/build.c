/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays a result out in one allocation. */
#include "meta/build.h"

#include "meta/text.h"

#include <string.h>

static char *quote(const char *string)
{
    GString *text = g_string_new(NULL);
    nb_text_append_quoted(text, string);
    return g_string_free(text, FALSE);
}

NbLegend *nb_legend_new(const char *id, const char *model, const char *const *classes,
                        const char *const *devices)
{
    NbLegend *legend = g_atomic_rc_box_new0(NbLegend);
    legend->id = g_strdup(id);
    legend->model = g_utf8_make_valid(model ? model : "", -1);
    legend->classes = g_strdupv((GStrv)classes);
    legend->n_classes = g_strv_length(legend->classes);
    legend->devices = g_strdupv((GStrv)devices);
    legend->quoted_model = quote(legend->model);
    legend->quoted_names = g_new0(char *, legend->n_classes + 2);
    legend->quoted_names[0] = quote("unknown");
    for (guint i = 0; i < legend->n_classes; i++)
        legend->quoted_names[1 + i] = quote(classes[i]);
    return legend;
}

static guint count_tiles(int length, guint tile_size)
{
    return tile_size ? (length + tile_size - 1) / tile_size : length > 0;
}

static gsize count_samples(int width, int height, guint tile_size)
{
    return (gsize)count_tiles(width, tile_size) * count_tiles(height, tile_size);
}

/* Every piece of the allocation starts on a multiple of this. */
static gsize aligned(gsize size)
{
    return GST_ROUND_UP_8(size);
}

static gpointer take(char **space, gsize size)
{
    gpointer piece = *space;
    *space += aligned(size);
    return piece;
}

static gsize corners_size(const NbResultRegion *region)
{
    return sizeof(double) * 2 * region->n_corners;
}

/* Gives the part its grid, and the samples from `first` on. Returns how many those are. */
static gsize place_tiles(NbPart *part, guint tile_size, const NbSamples *samples, gsize first)
{
    part->tile_size = tile_size;
    part->columns = count_tiles(part->width, tile_size);
    part->rows = count_tiles(part->height, tile_size);
    part->labels = samples->labels + first;
    part->confidences = samples->confidences + first;
    part->devices = samples->devices + first;
    return (gsize)part->columns * part->rows;
}

static void copy_region(NbPart *part, const NbResultRegion *region, char **space)
{
    const gsize name_size = strlen(region->name) + 1;
    *part = (NbPart){
        .name = memcpy(take(space, name_size), region->name, name_size),
        .x = region->x,
        .y = region->y,
        .width = region->width,
        .height = region->height,
        .n_corners = region->n_corners,
    };
    if (region->n_corners) {
        const gsize size = corners_size(region);
        part->corners = memcpy(take(space, size), region->corners, size);
    }
}

GstNbResult *nb_result_new(NbLegend *legend, const NbResultShape *shape, const NbStamp *stamp,
                           NbSamples *samples)
{
    const guint n_regions = shape->by_regions ? shape->n_regions : 0;
    const gsize pixels_size = sizeof(guint64) * (1 + legend->n_classes);
    gsize size =
        aligned(sizeof(GstNbResult)) + (aligned(sizeof(NbPart)) + pixels_size) * (1 + n_regions);
    gsize n = shape->by_regions ? 0 : count_samples(shape->width, shape->height, shape->tile_size);
    for (guint i = 0; i < n_regions; i++) {
        const NbResultRegion *region = &shape->regions[i];
        n += count_samples(region->width, region->height, shape->tile_size);
        size += aligned(strlen(region->name) + 1) + corners_size(region);
    }
    size += aligned(n * sizeof(float)) + aligned(n * sizeof(gint16)) + aligned(n);

    char *space = g_malloc(size);
    GstNbResult *result = take(&space, sizeof(GstNbResult));
    NbPart *parts = take(&space, sizeof(NbPart) * (1 + n_regions));
    *result = (GstNbResult){
        .legend = nb_legend_ref(legend),
        .stamp = *stamp,
        .map = NB_MAP_IDENTITY,
        .frame_width = shape->width,
        .frame_height = shape->height,
        .part = parts,
        .regions = shape->by_regions ? parts + 1 : NULL,
        .n_regions = n_regions,
    };
    g_atomic_ref_count_init(&result->references);
    samples->n = n;
    samples->confidences = take(&space, n * sizeof(float));
    samples->labels = take(&space, n * sizeof(gint16));
    samples->devices = take(&space, n);

    parts[0] = (NbPart){.width = shape->width, .height = shape->height};
    if (!shape->by_regions)
        place_tiles(&parts[0], shape->tile_size, samples, 0);
    gsize first = 0;
    for (guint i = 0; i < n_regions; i++) {
        copy_region(&parts[1 + i], &shape->regions[i], &space);
        first += place_tiles(&parts[1 + i], shape->tile_size, samples, first);
    }
    for (guint i = 0; i <= n_regions; i++)
        parts[i].pixels = memset(take(&space, pixels_size), 0, pixels_size);
    return result;
}
