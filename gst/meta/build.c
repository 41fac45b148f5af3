/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes results, each in one allocation, and views of them. */
#include "meta/private.h"

#include "meta/text.h"

#include <string.h>

static const struct {
    guint sample_bytes, class_bytes; /* For each sample, and for each sample and class. */
    gboolean optional;
} planes[NB_N_PLANES] = {
    [NB_PLANE_LABELS] = {.sample_bytes = sizeof(gint16)},
    [NB_PLANE_CONFIDENCES] = {.sample_bytes = sizeof(float)},
    [NB_PLANE_DEVICES] = {.sample_bytes = sizeof(guint8)},
    [NB_PLANE_PROBABILITIES] = {.class_bytes = sizeof(float), .optional = TRUE},
    [NB_PLANE_ANOMALY] = {.sample_bytes = sizeof(float), .optional = TRUE},
};

static char *quote(const char *string)
{
    GString *text = g_string_new(NULL);
    nb_text_append_quoted(text, string);
    return g_string_free(text, FALSE);
}

NbResultInfo *nb_result_info_new(const char *id, const char *model, const char *const *classes,
                                 const char *const *devices)
{
    NbResultInfo *info = g_atomic_rc_box_new0(NbResultInfo);
    info->id = g_strdup(id);
    info->good = -1;
    info->model = g_utf8_make_valid(model ? model : "", -1);
    info->classes = g_strdupv((GStrv)classes);
    info->n_classes = g_strv_length(info->classes);
    info->devices = g_strdupv((GStrv)devices);
    info->quoted_model = quote(info->model);
    info->quoted_names = g_new0(char *, info->n_classes + 2);
    info->quoted_names[0] = quote("unknown");
    for (guint i = 0; i < info->n_classes; i++)
        info->quoted_names[1 + i] = quote(classes[i]);
    return info;
}

static void clear_info(gpointer data)
{
    NbResultInfo *info = data;
    g_free(info->id);
    g_free(info->model);
    g_strfreev(info->classes);
    g_strfreev(info->devices);
    g_free(info->quoted_model);
    g_strfreev(info->quoted_names);
}

void nb_result_info_unref(NbResultInfo *info)
{
    g_atomic_rc_box_release_full(info, clear_info);
}

static guint count_tiles(int length, guint tile_size)
{
    return tile_size ? (length + tile_size - 1) / tile_size : length > 0;
}

/* Every piece of the allocation starts on a multiple of 8. */
static gpointer take(char **space, gsize size)
{
    gpointer piece = *space;
    *space += GST_ROUND_UP_8(size);
    return piece;
}

static gpointer take_copy(char **space, gconstpointer data, gsize size)
{
    return size ? memcpy(take(space, size), data, size) : NULL;
}

static NbPart make_grid(NbRect rect, guint tile_size)
{
    return (NbPart){.rect = rect,
                    .tile_size = tile_size,
                    .columns = count_tiles(rect.width, tile_size),
                    .rows = count_tiles(rect.height, tile_size)};
}

gsize nb_result_shape_n_samples(const NbResultShape *shape)
{
    const NbRect whole = {0, 0, shape->width, shape->height};
    gsize n = 0;
    for (guint i = 0; i < (shape->by_regions ? shape->n_regions : 1); i++) {
        const NbPart grid =
            make_grid(shape->by_regions ? shape->regions[i].rect : whole, shape->tile_size);
        n += nb_part_n_samples(&grid);
    }
    return n;
}

gsize nb_plane_sample_size(NbPlane plane, guint n_classes)
{
    return planes[plane].sample_bytes + (gsize)planes[plane].class_bytes * n_classes;
}

GstNbResult *nb_result_new(NbResultInfo *info, const NbResultShape *shape, const NbStamp *stamp)
{
    const guint n_regions = shape->by_regions ? shape->n_regions : 0;
    const NbRect whole = {0, 0, shape->width, shape->height};
    const NbPart frame =
        shape->by_regions ? (NbPart){.rect = whole} : make_grid(whole, shape->tile_size);
    const gsize pixels_size = sizeof(guint64) * (1 + info->n_classes);
    gsize size = GST_ROUND_UP_8(sizeof(GstNbResult)) +
                 (GST_ROUND_UP_8(sizeof(NbPart)) + pixels_size) * (1 + n_regions);
    const gsize n_samples = nb_result_shape_n_samples(shape);
    gsize sample_bytes[NB_N_PLANES] = {0};
    for (guint i = 0; i < n_regions; i++) {
        const NbRegion *region = &shape->regions[i];
        size += GST_ROUND_UP_8(strlen(region->name) + 1) + sizeof(NbPoint) * region->n_corners;
    }
    for (NbPlane p = 0; p < NB_N_PLANES; p++) {
        if (!planes[p].optional || shape->optional_planes & 1U << p)
            sample_bytes[p] = nb_plane_sample_size(p, info->n_classes);
        size += GST_ROUND_UP_8(n_samples * sample_bytes[p]);
    }

    char *space = g_malloc(size);
    GstNbResult *result = take(&space, sizeof(GstNbResult));
    NbPart *parts = take(&space, sizeof(NbPart) * (1 + n_regions));
    *result = (GstNbResult){
        .info = g_atomic_rc_box_acquire(info),
        .stamp = *stamp,
        .map = NB_AFFINE_IDENTITY,
        .frame_width = shape->width,
        .frame_height = shape->height,
        .part = parts,
        .regions = shape->by_regions ? parts + 1 : NULL,
        .n_regions = n_regions,
    };
    g_atomic_ref_count_init(&result->references);

    parts[0] = frame;
    for (guint i = 0; i < n_regions; i++) {
        const NbRegion *region = &shape->regions[i];
        NbPart *part = &parts[1 + i];
        *part = make_grid(region->rect, shape->tile_size);
        part->name = take_copy(&space, region->name, strlen(region->name) + 1);
        part->corners = take_copy(&space, region->corners, sizeof(NbPoint) * region->n_corners);
        part->n_corners = region->n_corners;
    }
    for (NbPlane p = 0; p < NB_N_PLANES; p++) {
        char *samples = sample_bytes[p] ? take(&space, n_samples * sample_bytes[p]) : NULL;
        for (guint i = 0; samples && i <= n_regions; i++) {
            parts[i].planes[p] = samples;
            samples += nb_part_n_samples(&parts[i]) * sample_bytes[p];
        }
    }
    for (guint i = 0; i <= n_regions; i++)
        parts[i].pixels = memset(take(&space, pixels_size), 0, pixels_size);
    return result;
}

GstNbResult *nb_result_new_view(GstNbResult *result)
{
    GstNbResult *view = g_new(GstNbResult, 1);
    /* Field by field, as other threads may be changing the count of references. */
    *view = (GstNbResult){
        .owner = gst_nb_result_ref(result->owner ? result->owner : result),
        .info = result->info,
        .stamp = result->stamp,
        .unfamiliar = result->unfamiliar,
        .map = result->map,
        .frame_width = result->frame_width,
        .frame_height = result->frame_height,
        .part = result->part,
        .regions = result->regions,
        .n_regions = result->n_regions,
    };
    g_atomic_ref_count_init(&view->references);
    return view;
}

GstNbResult *nb_result_new_reused(GstNbResult *result, const NbStamp *stamp)
{
    GstNbResult *view = nb_result_new_view(result);
    view->stamp = *stamp;
    view->stamp.reused = TRUE;
    return view;
}
