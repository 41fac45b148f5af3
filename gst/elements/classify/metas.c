/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata on a classifier's buffers: regions of interest in, and results out. */
#include "elements/classify/metas.h"

#include "elements/filter.h"
#include "engine/regions.h"
#include "meta/meta.h"
#include "meta/private.h"
#include "model/names.h"

#include <gst/video/video.h>
#include <string.h>

/* Within reach of any frame, so that sums of these cannot overflow. */
static int clamp(int coordinate)
{
    return CLAMP(coordinate, -G_MAXINT / 4, G_MAXINT / 4);
}

static void add_roi(GArray *rois, GQuark type, NbRect rect)
{
    const NbRegion roi = {
        .name = (char *)(type ? g_quark_to_string(type) : ""),
        .rect = {clamp(rect.x), clamp(rect.y), clamp(rect.width), clamp(rect.height)},
    };
    if (rect.width > 0 && rect.height > 0)
        g_array_append_val(rois, roi);
}

#ifdef NB_HAVE_ANALYTICS

#include <gst/analytics/analytics.h>

/* Relations are a square matrix, which every copy of the buffer copies. */
#define MAX_DESCRIBED_REGIONS 256
#define MAX_MASK_VALUES 256
#define MAX_CELLS_A_TILE 32

static void read_objects(GstBuffer *buffer, GArray *rois)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
    GstAnalyticsODMtd object;
    gpointer state = NULL;
    NbRect rect;
    while (meta &&
           gst_analytics_relation_meta_iterate(meta, &state, gst_analytics_od_mtd_get_mtd_type(),
                                               &object) &&
           gst_analytics_od_mtd_get_location(&object, &rect.x, &rect.y, &rect.width, &rect.height,
                                             NULL))
        add_roi(rois, gst_analytics_od_mtd_get_obj_type(&object), rect);
}

static void relate(GstAnalyticsRelationMeta *meta, guint from, guint to)
{
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, from, to);
}

static GstAnalyticsClsMtd add_label(GstAnalyticsRelationMeta *meta, const GstNbResult *result)
{
    const char *name = gst_nb_result_get_label_name(result, gst_nb_result_get_label(result));
    GstAnalyticsClsMtd label = {0};
    gst_analytics_relation_meta_add_one_cls_mtd(meta, (float)gst_nb_result_get_confidence(result),
                                                g_quark_from_string(name), &label);
    return label;
}

#if GST_CHECK_VERSION(1, 26, 0)

/* Readers stretch a mask evenly over its rectangle, though the last tile may be cut short. So a
 * cell is the largest that divides both the tile and the side, within a bound. */
static guint count_cells(guint length, guint tile_size)
{
    const guint cell = gst_util_greatest_common_divisor((int)length, (int)tile_size);
    return MIN(length / cell, (length * MAX_CELLS_A_TILE + tile_size - 1) / tile_size);
}

static guint find_tile(guint cell, guint n_cells, guint length, guint tile_size)
{
    return (2 * (guint64)cell + 1) * length / (2 * (guint64)n_cells * tile_size);
}

/* Readers take its stride to be its width. */
static GstBuffer *make_mask(const NbPart *part)
{
    const guint columns = count_cells(part->rect.width, part->tile_size);
    const guint rows = count_cells(part->rect.height, part->tile_size);
    guint8 *values = g_malloc((gsize)columns * rows);
    for (guint y = 0, last_row = G_MAXUINT; y < rows; y++) {
        const guint row = find_tile(y, rows, part->rect.height, part->tile_size);
        const gint16 *labels = (gint16 *)part->planes[NB_PLANE_LABELS] + (gsize)row * part->columns;
        guint8 *line = values + (gsize)y * columns;
        if (row == last_row)
            memcpy(line, line - columns, columns);
        for (guint x = 0; row != last_row && x < columns; x++)
            line[x] = MAX(labels[find_tile(x, columns, part->rect.width, part->tile_size)] + 1, 0);
        last_row = row;
    }

    GstBuffer *mask = gst_buffer_new_wrapped(values, (gsize)columns * rows);
    const gsize offsets[GST_VIDEO_MAX_PLANES] = {0};
    const gint strides[GST_VIDEO_MAX_PLANES] = {(int)columns};
    gst_buffer_add_video_meta_full(mask, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, columns,
                                   rows, 1, offsets, strides);
    return mask;
}

/* Adds the mask and, entry for entry, the names of its values with their coverage. */
static gboolean add_mask(GstAnalyticsRelationMeta *meta, const GstNbResult *result, guint *id)
{
    if (gst_nb_result_get_tile_size(result) == 0)
        return FALSE;
    const guint n = gst_nb_result_get_n_classes(result) + 1;
    guint values[MAX_MASK_VALUES];
    GQuark names[MAX_MASK_VALUES];
    float coverage[MAX_MASK_VALUES];
    for (guint i = 0; i < n; i++) {
        values[i] = i;
        names[i] = g_quark_from_string(gst_nb_result_get_label_name(result, (int)i - 1));
        coverage[i] = (float)gst_nb_result_get_coverage(result, (int)i - 1);
    }

    const NbRect rect = result->part->rect;
    GstAnalyticsSegmentationMtd mask;
    GstAnalyticsClsMtd classes;
    if (!gst_analytics_relation_meta_add_segmentation_mtd(
            meta, make_mask(result->part), GST_SEGMENTATION_TYPE_SEMANTIC, n, values, rect.x,
            rect.y, rect.width, rect.height, &mask) ||
        !gst_analytics_relation_meta_add_cls_mtd(meta, n, coverage, names, &classes))
        return FALSE;
    gst_analytics_relation_meta_set_relation(
        meta, GST_ANALYTICS_REL_TYPE_N_TO_N | GST_ANALYTICS_REL_TYPE_RELATE_TO, mask.id,
        classes.id);
    *id = mask.id;
    return TRUE;
}

#else

static gboolean add_mask(GstAnalyticsRelationMeta *meta, const GstNbResult *result, guint *id)
{
    return FALSE;
}

#endif

/* Whether the region is what clipping to the frame and an even origin make of the object, which
 * GStreamer 1.24 does not take as const. */
static gboolean is_region_of(const GstNbResult *region, GstAnalyticsODMtd *object)
{
    NbRect box;
    gst_analytics_od_mtd_get_location(object, &box.x, &box.y, &box.width, &box.height, NULL);
    return nb_area_clip(&box, region->frame_width, region->frame_height) &&
           memcmp(&box, &region->part->rect, sizeof box) == 0;
}

/* The upstream object that the region came from, or else a new one. */
static GstAnalyticsODMtd get_object(GstAnalyticsRelationMeta *meta, const GstNbResult *region)
{
    const GQuark type = g_quark_from_string(gst_nb_result_get_name(region));
    GstAnalyticsODMtd object = {0};
    gpointer state = NULL;
    while (gst_analytics_relation_meta_iterate(meta, &state, gst_analytics_od_mtd_get_mtd_type(),
                                               &object)) {
        if (gst_analytics_od_mtd_get_obj_type(&object) == type && is_region_of(region, &object))
            return object;
    }
    const NbRect rect = region->part->rect;
    gst_analytics_relation_meta_add_od_mtd(meta, type, rect.x, rect.y, rect.width, rect.height, 1,
                                           &object);
    return object;
}

static void add_analytics(GstBuffer *buffer, GstNbResult *result)
{
    GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(buffer);
    if (!meta)
        meta = gst_buffer_add_analytics_relation_meta(buffer);

    guint mask;
    add_label(meta, result);
    add_mask(meta, result, &mask);
    for (guint i = 0; i < MIN(gst_nb_result_get_n_regions(result), MAX_DESCRIBED_REGIONS); i++) {
        g_autoptr(GstNbResult) region = gst_nb_result_get_region(result, i);
        const guint object = get_object(meta, region).id;
        relate(meta, object, add_label(meta, region).id);
        if (add_mask(meta, region, &mask))
            relate(meta, object, mask);
    }
}

#else
#define read_objects(buffer, rois) (void)0
#define add_analytics(buffer, result) (void)0
#endif

void nb_read_rois(GstBuffer *buffer, char *const *types, gboolean *wildcard_is_a_type, GArray *rois)
{
    const GstVideoRegionOfInterestMeta *roi;
    gpointer state = NULL;
    g_array_set_size(rois, 0);
    while ((roi = (GstVideoRegionOfInterestMeta *)gst_buffer_iterate_meta_filtered(
                buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
        /* The fields are unsigned, but detectors put boxes that start left of the frame in them. */
        add_roi(rois, roi->roi_type,
                (NbRect){(int)roi->x, (int)roi->y, (int)MIN(roi->w, G_MAXINT),
                         (int)MIN(roi->h, G_MAXINT)});
    }
    /* A detector that writes both kinds of metadata means the same objects. */
    if (!gst_buffer_get_meta(buffer, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
        read_objects(buffer, rois);

    NbRegion *all = (NbRegion *)rois->data;
    for (guint i = 0; i < rois->len; i++)
        *wildcard_is_a_type |= g_str_equal(all[i].name, NB_WILDCARD);
    if (nb_names_select_all(types, *wildcard_is_a_type))
        return;
    guint n_kept = 0;
    for (guint i = 0; i < rois->len; i++) {
        if (*all[i].name && nb_class_index(types, all[i].name) >= 0)
            all[n_kept++] = all[i];
    }
    g_array_set_size(rois, n_kept);
}

void nb_attach_result(GstBuffer *buffer, GstNbResult *result)
{
    gst_buffer_add_nb_result(buffer, result);
    /* A scene's result is not in the buffer's pixels. */
    if (nb_check_frame_size(result->frame_width, result->frame_height, NULL))
        add_analytics(buffer, result);
}
