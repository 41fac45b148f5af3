/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result as a GVariant, for another process. Only its samples travel, and are summed up anew. */
#include "meta/private.h"

#include <math.h>
#include <string.h>

/* id, model, classes, devices, roi_list, good */
#define NAMES "(ayayaayaaybi)"
#define NAMES_FORMAT "(^ay^ay^aay^aaybi)"
/* name, rectangle, corners */
#define REGION "(ay(iiii)a(dd))"
/* frame, pts, utc, reused, unfamiliar */
#define STAMP "(ttxbb)"
/* width, height, tile size, planes, by_regions, regions */
#define SHAPE "(iiuuba" REGION ")"
/* Then each plane's bytes, and for the frame and each region its untypical pixels and anomaly. */
#define RESULT "(" NAMES STAMP SHAPE "aaya(td))"

#define MAX_SIDE (1 << 20)
#define MAX_ANOMALY 1e6

static gsize count_samples(const GstNbResult *result)
{
    gsize n = 0;
    for (guint i = 0; i <= result->n_regions; i++)
        n += nb_part_n_samples(nb_result_part(result, i));
    return n;
}

static GVariant *write_shape(const GstNbResult *result)
{
    GVariantBuilder regions = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" REGION));
    for (guint i = 0; i < result->n_regions; i++) {
        const NbPart *part = &result->regions[i];
        g_variant_builder_add(&regions, "(^ay(iiii)@a(dd))", part->name, part->rect.x, part->rect.y,
                              part->rect.width, part->rect.height,
                              g_variant_new_fixed_array(G_VARIANT_TYPE("(dd)"), part->corners,
                                                        part->n_corners, sizeof(NbPoint)));
    }
    guint planes = 0;
    for (NbPlane p = 0; p < NB_N_PLANES; p++)
        planes |= (guint)(result->part->planes[p] != NULL) << p;
    return g_variant_new(SHAPE, result->part->rect.width, result->part->rect.height,
                         nb_result_part(result, result->n_regions)->tile_size, planes,
                         result->regions != NULL, &regions);
}

GVariant *nb_result_to_variant(const GstNbResult *result)
{
    const NbResultInfo *info = result->info;
    const NbStamp *stamp = &result->stamp;
    GVariantBuilder planes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aay"));
    GVariantBuilder parts = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(td)"));
    for (NbPlane p = 0; p < NB_N_PLANES; p++) {
        gconstpointer plane = result->part->planes[p];
        const gsize size = count_samples(result) * nb_plane_sample_size(p, info->n_classes);
        g_variant_builder_add_value(
            &planes, g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, plane, plane ? size : 0, 1));
    }
    for (guint i = 0; i <= result->n_regions; i++)
        g_variant_builder_add(&parts, "(td)", nb_result_part(result, i)->untypical_pixels,
                              (double)nb_result_part(result, i)->anomaly);
    return g_variant_new("(" NAMES_FORMAT STAMP "@" SHAPE "aaya(td))", info->id ? info->id : "",
                         info->model, info->classes, info->devices, info->roi_list, info->good,
                         stamp->frame, stamp->pts, stamp->utc, stamp->reused, result->unfamiliar,
                         write_shape(result), &planes, &parts);
}

static NbResultInfo *read_names(GVariant *names)
{
    g_autofree char *id = NULL, *model = NULL;
    g_auto(GStrv) classes = NULL, devices = NULL;
    gboolean roi_list;
    int good;
    g_variant_get(names, NAMES_FORMAT, &id, &model, &classes, &devices, &roi_list, &good);
    if (!*classes || g_strv_length(classes) > NB_MAX_CLASSES)
        return NULL;
    NbResultInfo *info =
        nb_result_info_new(id, model, (const char *const *)classes, (const char *const *)devices);
    info->roi_list = roi_list;
    info->good = good;
    return info;
}

static gboolean is_within_reach(NbRect rect)
{
    return rect.x >= -MAX_SIDE && rect.x <= MAX_SIDE && rect.y >= -MAX_SIDE && rect.y <= MAX_SIDE &&
           rect.width >= 0 && rect.width <= MAX_SIDE && rect.height >= 0 && rect.height <= MAX_SIDE;
}

/* The region borrows from the variant's data. */
static gboolean read_region(GVariant *list, gsize index, NbRegion *region)
{
    g_autoptr(GVariant) corners = NULL;
    NbRect *rect = &region->rect;
    gsize n;
    g_variant_get_child(list, index, "(^&ay(iiii)@a(dd))", &region->name, &rect->x, &rect->y,
                        &rect->width, &rect->height, &corners);
    region->corners = (NbPoint *)g_variant_get_fixed_array(corners, &n, sizeof(NbPoint));
    region->n_corners = n;
    for (gsize i = 0; i < n; i++) {
        if (!(fabs(region->corners[i].x) <= MAX_SIDE && fabs(region->corners[i].y) <= MAX_SIDE))
            return FALSE;
    }
    return is_within_reach(*rect) && n <= NB_MAX_POLYGON_CORNERS;
}

static gboolean is_plane_within(const GstNbResult *result, NbPlane plane, double most)
{
    const float *values = result->part->planes[plane];
    const gsize size = count_samples(result) * nb_plane_sample_size(plane, result->info->n_classes);
    for (gsize i = 0; values && i < size / sizeof(float); i++) {
        if (!(values[i] >= 0 && values[i] < most))
            return FALSE;
    }
    return TRUE;
}

static gboolean are_samples_valid(const GstNbResult *result)
{
    const gint16 *labels = result->part->planes[NB_PLANE_LABELS];
    const guint8 *devices = result->part->planes[NB_PLANE_DEVICES];
    const guint n_devices = g_strv_length(result->info->devices);
    for (gsize i = 0, n = count_samples(result); i < n; i++) {
        if (labels[i] < GST_NB_LABEL_SKIPPED || labels[i] >= (int)result->info->n_classes ||
            (labels[i] != GST_NB_LABEL_SKIPPED && devices[i] >= n_devices))
            return FALSE;
    }
    return is_plane_within(result, NB_PLANE_CONFIDENCES, 2) &&
           is_plane_within(result, NB_PLANE_PROBABILITIES, 2) &&
           is_plane_within(result, NB_PLANE_ANOMALY, MAX_ANOMALY);
}

/* Nothing is allocated for samples that the variant does not hold. */
static GstNbResult *read_samples(NbResultInfo *info, const NbResultShape *shape,
                                 const NbStamp *stamp, GVariant *planes)
{
    const gsize n_samples = nb_result_shape_n_samples(shape);
    gconstpointer bytes[NB_N_PLANES];
    gsize sizes[NB_N_PLANES];
    for (NbPlane p = 0; p < NB_N_PLANES; p++) {
        g_autoptr(GVariant) plane = g_variant_get_child_value(planes, p);
        bytes[p] = g_variant_get_fixed_array(plane, &sizes[p], 1);
        const gboolean is_there = p <= NB_PLANE_DEVICES || shape->optional_planes >> p & 1;
        if (sizes[p] != is_there * n_samples * nb_plane_sample_size(p, info->n_classes))
            return NULL;
    }
    g_autoptr(GstNbResult) result = nb_result_new(info, shape, stamp);
    for (NbPlane p = 0; p < NB_N_PLANES; p++) {
        if (sizes[p])
            memcpy(result->part->planes[p], bytes[p], sizes[p]);
    }
    return are_samples_valid(result) ? g_steal_pointer(&result) : NULL;
}

static void sum_up(GstNbResult *result, GVariant *parts)
{
    for (guint i = 0; i <= result->n_regions; i++) {
        double anomaly;
        g_variant_get_child(parts, i, "(td)", NULL, &anomaly);
        nb_result_part(result, i)->anomaly = (float)fmin(fmax(anomaly, 0), MAX_ANOMALY);
    }
    nb_result_sum_up(result, NULL);
    for (guint i = 0; i <= result->n_regions; i++)
        g_variant_get_child(parts, i, "(td)", &nb_result_part(result, i)->untypical_pixels, NULL);
}

GstNbResult *nb_result_from_variant(GVariant *variant)
{
    g_autoptr(GVariant) names = NULL, list = NULL, planes = NULL, parts = NULL;
    NbResultShape shape = {0};
    NbStamp stamp;
    gboolean unfamiliar;
    if (!g_variant_is_of_type(variant, G_VARIANT_TYPE(RESULT)))
        return NULL;
    g_variant_get(variant, "(@" NAMES STAMP "(iiuub@a" REGION ")@aay@a(td))", &names, &stamp.frame,
                  &stamp.pts, &stamp.utc, &stamp.reused, &unfamiliar, &shape.width, &shape.height,
                  &shape.tile_size, &shape.optional_planes, &shape.by_regions, &list, &planes,
                  &parts);

    g_autoptr(NbResultInfo) info = read_names(names);
    const gsize n_regions = shape.by_regions ? g_variant_n_children(list) : 0;
    if (!info || n_regions > NB_MAX_REGIONS || shape.tile_size > MAX_SIDE ||
        !is_within_reach((NbRect){0, 0, shape.width, shape.height}) ||
        g_variant_n_children(planes) != NB_N_PLANES || g_variant_n_children(parts) != 1 + n_regions)
        return NULL;
    g_autofree NbRegion *regions = g_new0(NbRegion, n_regions);
    for (shape.regions = regions; shape.n_regions < n_regions; shape.n_regions++) {
        if (!read_region(list, shape.n_regions, &regions[shape.n_regions]))
            return NULL;
    }

    GstNbResult *result = read_samples(info, &shape, &stamp, planes);
    if (!result)
        return NULL;
    sum_up(result, parts);
    result->unfamiliar = unfamiliar;
    return result;
}
