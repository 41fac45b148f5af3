/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result's lifetime, and the accessors that need no geometry. */
#include "meta/private.h"

G_DEFINE_BOXED_TYPE(GstNbResult, gst_nb_result, gst_nb_result_ref, gst_nb_result_unref)

GType gst_nb_detail_get_type(void)
{
    static const GEnumValue values[] = {
        {GST_NB_DETAIL_SUMMARY, "GST_NB_DETAIL_SUMMARY", "summary"},
        {GST_NB_DETAIL_TILES, "GST_NB_DETAIL_TILES", "tiles"},
        {GST_NB_DETAIL_FULL, "GST_NB_DETAIL_FULL", "full"},
        {0},
    };
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_enum_register_static("GstNbDetail", values));
    return type;
}

GstNbResult *gst_nb_result_ref(GstNbResult *result)
{
    g_return_val_if_fail(result, NULL);
    g_atomic_ref_count_inc(&result->references);
    return result;
}

void gst_nb_result_unref(GstNbResult *result)
{
    g_return_if_fail(result);
    while (result && g_atomic_ref_count_dec(&result->references)) {
        GstNbResult *owner = result->owner;
        if (!owner)
            nb_result_info_unref(result->info);
        g_free(result);
        result = owner;
    }
}

const gchar *gst_nb_result_get_id(const GstNbResult *result)
{
    return result->info->id;
}

const gchar *gst_nb_result_get_model(const GstNbResult *result)
{
    return result->info->model;
}

const gchar *const *gst_nb_result_get_classes(const GstNbResult *result)
{
    return (const gchar *const *)result->info->classes;
}

guint gst_nb_result_get_n_classes(const GstNbResult *result)
{
    return result->info->n_classes;
}

static gboolean is_named(const GstNbResult *result, gint label)
{
    return label >= GST_NB_LABEL_UNKNOWN && label < (gint)result->info->n_classes;
}

const gchar *gst_nb_result_get_label_name(const GstNbResult *result, gint label)
{
    if (!is_named(result, label))
        return NULL;
    return label == GST_NB_LABEL_UNKNOWN ? "unknown" : result->info->classes[label];
}

gint gst_nb_result_find_label(const GstNbResult *result, const gchar *name)
{
    for (gint label = GST_NB_LABEL_UNKNOWN; is_named(result, label); label++) {
        if (g_strcmp0(gst_nb_result_get_label_name(result, label), name) == 0)
            return label;
    }
    return GST_NB_LABEL_SKIPPED;
}

guint64 gst_nb_result_get_frame(const GstNbResult *result)
{
    return result->stamp.frame;
}

GstClockTime gst_nb_result_get_pts(const GstNbResult *result)
{
    return result->stamp.pts;
}

gint64 gst_nb_result_get_utc(const GstNbResult *result)
{
    return result->stamp.utc;
}

gboolean gst_nb_result_is_reused(const GstNbResult *result)
{
    return result->stamp.reused;
}

gint gst_nb_result_get_label(const GstNbResult *result)
{
    return result->part->label;
}

gdouble gst_nb_result_get_confidence(const GstNbResult *result)
{
    return result->part->confidence;
}

static double share_of_examined(const NbPart *part, guint64 pixels)
{
    return pixels ? (double)pixels / (double)part->examined_pixels : 0;
}

gdouble gst_nb_result_get_coverage(const GstNbResult *result, gint label)
{
    const NbPart *part = result->part;
    return is_named(result, label) ? share_of_examined(part, part->pixels[1 + label]) : 0;
}

gdouble gst_nb_result_get_untypical(const GstNbResult *result)
{
    return share_of_examined(result->part, result->part->untypical_pixels);
}

gdouble gst_nb_result_get_anomaly(const GstNbResult *result)
{
    return result->part->planes[NB_PLANE_ANOMALY] ? result->part->anomaly : -1;
}

gboolean gst_nb_result_is_unfamiliar(const GstNbResult *result)
{
    return result->unfamiliar;
}

gboolean gst_nb_result_has_regions(const GstNbResult *result)
{
    return result->regions != NULL;
}

guint gst_nb_result_get_n_regions(const GstNbResult *result)
{
    return result->n_regions;
}

GstNbResult *gst_nb_result_get_region(GstNbResult *result, guint index)
{
    if (index >= result->n_regions)
        return NULL;
    GstNbResult *region = nb_result_new_view(result);
    region->part = &result->regions[index];
    region->regions = NULL;
    region->n_regions = 0;
    return region;
}

const gchar *gst_nb_result_get_name(const GstNbResult *result)
{
    return result->part->name;
}

guint gst_nb_result_get_columns(const GstNbResult *result)
{
    return result->part->columns;
}

guint gst_nb_result_get_rows(const GstNbResult *result)
{
    return result->part->rows;
}

static gconstpointer get_plane(const GstNbResult *result, NbPlane plane, gsize *n_tiles)
{
    if (n_tiles)
        *n_tiles = nb_part_n_samples(result->part);
    return result->regions ? NULL : result->part->planes[plane];
}

const gint16 *gst_nb_result_get_tile_labels(const GstNbResult *result, gsize *n_tiles)
{
    return get_plane(result, NB_PLANE_LABELS, n_tiles);
}

const gfloat *gst_nb_result_get_tile_confidences(const GstNbResult *result, gsize *n_tiles)
{
    return get_plane(result, NB_PLANE_CONFIDENCES, n_tiles);
}

const gfloat *gst_nb_result_get_tile_anomalies(const GstNbResult *result, gsize *n_tiles)
{
    const gfloat *anomalies = get_plane(result, NB_PLANE_ANOMALY, n_tiles);
    if (n_tiles && !anomalies)
        *n_tiles = 0;
    return anomalies;
}

const gfloat *gst_nb_result_get_tile_probabilities(const GstNbResult *result, gsize *n_values)
{
    gsize n_tiles;
    const gfloat *values = get_plane(result, NB_PLANE_PROBABILITIES, &n_tiles);
    if (n_values)
        *n_values = values ? n_tiles * result->info->n_classes : 0;
    return values;
}

GBytes *gst_nb_result_get_tile_probability_bytes(GstNbResult *result)
{
    gsize n;
    const gfloat *values = gst_nb_result_get_tile_probabilities(result, &n);
    if (!values)
        return NULL;
    return g_bytes_new_with_free_func(
        values, n * sizeof *values, (GDestroyNotify)gst_nb_result_unref, gst_nb_result_ref(result));
}

const guint8 *gst_nb_result_get_tile_devices(const GstNbResult *result, gsize *n_tiles)
{
    return get_plane(result, NB_PLANE_DEVICES, n_tiles);
}

const gchar *const *gst_nb_result_get_devices(const GstNbResult *result)
{
    return (const gchar *const *)result->info->devices;
}
