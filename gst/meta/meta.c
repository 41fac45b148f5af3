/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The metadata: a shared result, and where its frame lies in the buffer. */
#include "meta/meta.h"

#include "meta/private.h"

#include <gst/video/video.h>
#include <math.h>

/* Where a result's frame lies in a buffer. Transforms change only this. */
typedef struct Placement {
    NbAffine map;      /* From the pixels that the classifier saw to those of the buffer. */
    int width, height; /* Of the frame, unless the buffer has crop metadata. */
} Placement;

struct _GstNbMeta {
    GstMeta meta;
    GstNbResult *result;
    Placement placement;
    guint64 order; /* Larger for a later classifier, in whatever order metadata gets copied. */
    gconstpointer copied_from; /* The buffer, only to be compared. */
    gboolean is_inset;         /* Its picture is one of several that were composed into this. */
};

GType gst_nb_meta_api_get_type(void)
{
    /* Never colorspace: labels hold through videoconvert. */
    static const gchar *tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                  GST_META_TAG_VIDEO_ORIENTATION_STR, NULL};
    static gsize type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, gst_meta_api_type_register("GstNbMetaAPI", tags));
    return type;
}

static gboolean init_meta(GstMeta *meta, gpointer params, GstBuffer *buffer)
{
    *(GstNbMeta *)meta = (GstNbMeta){.meta = *meta};
    return TRUE;
}

static void free_meta(GstMeta *meta, GstBuffer *buffer)
{
    g_clear_pointer(&((GstNbMeta *)meta)->result, gst_nb_result_unref);
}

static GstNbMeta *add_meta(GstBuffer *buffer, GstNbResult *result, const Placement *placement)
{
    GstNbMeta *meta = (GstNbMeta *)gst_buffer_add_meta(buffer, GST_NB_META_INFO, NULL);
    if (meta) {
        meta->result = gst_nb_result_ref(result);
        meta->placement = *placement;
    }
    return meta;
}

/* First `map`, then `next`. */
static NbAffine chain_maps(const NbAffine *map, const NbAffine *next)
{
    return (NbAffine){
        .xx = next->xx * map->xx + next->xy * map->yx,
        .yx = next->yx * map->xx + next->yy * map->yx,
        .xy = next->xx * map->xy + next->xy * map->yy,
        .yy = next->yx * map->xy + next->yy * map->yy,
        .x0 = next->xx * map->x0 + next->xy * map->y0 + next->x0,
        .y0 = next->yx * map->x0 + next->yy * map->y0 + next->y0,
    };
}

static void scale(Placement *placement, const GstVideoMetaTransform *transform)
{
    const GstVideoInfo *in = transform->in_info, *out = transform->out_info;
    const int height = GST_VIDEO_INFO_FIELD_HEIGHT(out);
    const NbAffine next = {.xx = (double)out->width / in->width,
                           .yy = (double)height / GST_VIDEO_INFO_FIELD_HEIGHT(in)};
    *placement = (Placement){chain_maps(&placement->map, &next), out->width, height};
}

#if GST_CHECK_VERSION(1, 28, 0)
/* A map here moves the edges of pixels. videoflip's matrix moves their indices, so on an axis that
 * it mirrors, the picture would start at -1. */
static double to_edges(double a, double b, double origin, const GstVideoRectangle *picture)
{
    const double back = MIN(0, a * picture->w) + MIN(0, b * picture->h);
    return back < 0 && origin + back == -1 ? origin + 1 : origin;
}

/* The matrix works between the origins of the two rectangles. One that is not affine is refused. */
static gboolean warp(Placement *placement, const GstVideoMetaTransformMatrix *transform)
{
    const float(*m)[3] = transform->matrix;
    if (m[2][0] != 0 || m[2][1] != 0 || m[2][2] == 0)
        return FALSE;
    const double w = m[2][2];
    NbAffine next = {m[0][0] / w, m[1][0] / w, m[0][1] / w, m[1][1] / w, m[0][2] / w, m[1][2] / w};
    next.x0 = to_edges(next.xx, next.xy, next.x0, &transform->in_rectangle);
    next.y0 = to_edges(next.yx, next.yy, next.y0, &transform->in_rectangle);
    placement->map.x0 -= transform->in_rectangle.x;
    placement->map.y0 -= transform->in_rectangle.y;
    *placement = (Placement){chain_maps(&placement->map, &next), transform->out_info->width,
                             GST_VIDEO_INFO_FIELD_HEIGHT(transform->out_info)};
    placement->map.x0 += transform->out_rectangle.x;
    placement->map.y0 += transform->out_rectangle.y;
    return TRUE;
}
#endif

static gboolean move(Placement *placement, GQuark type, gconstpointer data)
{
    if (GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
        scale(placement, data);
        return TRUE;
    }
#if GST_CHECK_VERSION(1, 28, 0)
    if (GST_VIDEO_META_TRANSFORM_IS_MATRIX(type))
        return warp(placement, data);
#endif
    return GST_META_TRANSFORM_IS_COPY(type);
}

static GstNbMeta *next_meta(GstBuffer *buffer, gpointer *state)
{
    return (GstNbMeta *)gst_buffer_iterate_meta_filtered(buffer, state, GST_NB_META_API_TYPE);
}

/* Results that were copied from different buffers belong to the inputs of a compositor. */
static void note_composing(GstBuffer *buffer, GstNbMeta *added)
{
    gpointer state = NULL;
    for (GstNbMeta *other; (other = next_meta(buffer, &state));) {
        if (other->copied_from && other->copied_from != added->copied_from)
            other->is_inset = added->is_inset = TRUE;
    }
}

static gboolean transform_meta(GstBuffer *to, GstMeta *from, GstBuffer *buffer, GQuark type,
                               gpointer data)
{
    const GstNbMeta *meta = (GstNbMeta *)from;
    Placement placement = meta->placement;
    if (!meta->result || !move(&placement, type, data))
        return FALSE;
    GstNbMeta *copy = add_meta(to, meta->result, &placement);
    if (!copy)
        return FALSE;
    copy->order = meta->order;
    copy->copied_from = buffer;
    copy->is_inset = meta->is_inset;
    if (!GST_META_TRANSFORM_IS_COPY(type))
        note_composing(to, copy);
    return TRUE;
}

#if GST_CHECK_VERSION(1, 24, 0)
/* The placement, the order, is_inset and the result, in this machine's byte order. */
#define SERIALIZED "((dddddd)iitbv)"
#define MAX_COEFFICIENT 1e9

static gboolean serialize(const GstMeta *from, GstByteArrayInterface *bytes, guint8 *version)
{
    const GstNbMeta *meta = (const GstNbMeta *)from;
    const NbAffine *map = &meta->placement.map;
    if (!meta->result)
        return FALSE;
    g_autoptr(GVariant) variant = g_variant_ref_sink(g_variant_new(
        SERIALIZED, map->xx, map->yx, map->xy, map->yy, map->x0, map->y0, meta->placement.width,
        meta->placement.height, meta->order, meta->is_inset, nb_result_to_variant(meta->result)));
    return gst_byte_array_interface_append_data(bytes, g_variant_get_data(variant),
                                                g_variant_get_size(variant));
}

static GstMeta *deserialize(const GstMetaInfo *info, GstBuffer *buffer, const guint8 *data,
                            gsize size, guint8 version)
{
    g_autoptr(GBytes) aligned = g_bytes_new(data, size);
    g_autoptr(GVariant) inner = NULL, variant = g_variant_ref_sink(g_variant_new_from_bytes(
                                          G_VARIANT_TYPE(SERIALIZED), aligned, FALSE));
    Placement placement;
    NbAffine *map = &placement.map;
    guint64 order;
    gboolean is_inset;
    g_variant_get(variant, SERIALIZED, &map->xx, &map->yx, &map->xy, &map->yy, &map->x0, &map->y0,
                  &placement.width, &placement.height, &order, &is_inset, &inner);

    const double extent = fabs(map->xx) + fabs(map->yx) + fabs(map->xy) + fabs(map->yy) +
                          fabs(map->x0) + fabs(map->y0);
    g_autoptr(GstNbResult) result =
        version == 0 && extent < MAX_COEFFICIENT ? nb_result_from_variant(inner) : NULL;
    GstNbMeta *meta = result ? add_meta(buffer, result, &placement) : NULL;
    if (!meta)
        return NULL;
    meta->order = order;
    meta->is_inset = is_inset;
    return &meta->meta;
}

static const GstMetaInfo *register_meta(void)
{
    GstMetaInfo *info = gst_meta_info_new(GST_NB_META_API_TYPE, "GstNbMeta", sizeof(GstNbMeta));
    info->init_func = init_meta;
    info->free_func = free_meta;
    info->transform_func = transform_meta;
    info->serialize_func = serialize;
    info->deserialize_func = deserialize;
    return gst_meta_info_register(info);
}
#else
static const GstMetaInfo *register_meta(void)
{
    return gst_meta_register(GST_NB_META_API_TYPE, "GstNbMeta", sizeof(GstNbMeta), init_meta,
                             free_meta, transform_meta);
}
#endif

const GstMetaInfo *gst_nb_meta_get_info(void)
{
    static const GstMetaInfo *info;
    if (g_once_init_enter(&info))
        g_once_init_leave(&info, register_meta());
    return info;
}

void gst_buffer_add_nb_result(GstBuffer *buffer, GstNbResult *result)
{
    g_return_if_fail(GST_IS_BUFFER(buffer) && result);
    Placement placement = {result->map, result->frame_width, result->frame_height};
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    if (crop) {
        placement.map.x0 += crop->x;
        placement.map.y0 += crop->y;
    }
    GstNbMeta *meta = add_meta(buffer, result, &placement);
    gpointer state = NULL;
    for (const GstNbMeta *other; meta && (other = next_meta(buffer, &state));) {
        if (other != meta)
            meta->order = MAX(meta->order, other->order + 1);
    }
}

static const GstNbMeta *find_meta(GstBuffer *buffer, const gchar *result_id)
{
    const GstNbMeta *latest = NULL, *meta;
    gpointer state = NULL;
    while ((meta = next_meta(buffer, &state))) {
        if (!meta->result ||
            (result_id ? g_strcmp0(meta->result->info->id, result_id) != 0 : meta->is_inset))
            continue;
        if (!latest || meta->order > latest->order)
            latest = meta;
    }
    return latest;
}

static gboolean is_placed_at(const GstNbResult *result, const Placement *placement)
{
    const NbAffine *a = &result->map, *b = &placement->map;
    return result->frame_width == placement->width && result->frame_height == placement->height &&
           a->xx == b->xx && a->yx == b->yx && a->xy == b->xy && a->yy == b->yy && a->x0 == b->x0 &&
           a->y0 == b->y0;
}

GstNbResult *gst_buffer_get_nb_result(GstBuffer *buffer, const gchar *result_id)
{
    g_return_val_if_fail(GST_IS_BUFFER(buffer), NULL);
    const GstNbMeta *meta = find_meta(buffer, result_id && *result_id ? result_id : NULL);
    if (!meta)
        return NULL;

    Placement visible = meta->placement;
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    if (crop) {
        visible.map.x0 -= crop->x;
        visible.map.y0 -= crop->y;
        visible.width = (int)crop->width;
        visible.height = (int)crop->height;
    }
    if (is_placed_at(meta->result, &visible))
        return gst_nb_result_ref(meta->result);

    GstNbResult *view = nb_result_new_view(meta->result);
    view->map = visible.map;
    view->frame_width = visible.width;
    view->frame_height = visible.height;
    return view;
}
