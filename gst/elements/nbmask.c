/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nbmask
 *
 * Makes a matte of some classes that follows the picture's edges. By the caps, it gives the picture
 * with that as its alpha, or the matte alone as GRAY8.
 *
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=100 ! nbclassify model=landcover ! \
 *     nbmask classes=SeaLake invert=true ! compositor ! videoconvert ! autovideosink
 * ]|
 */
#include "elements/elements.h"
#include "elements/filter.h"
#include "model/names.h"
#include "video/masker.h"
#include "video/picture.h"

#include <gst/video/gstvideofilter.h>

GST_DEBUG_CATEGORY_STATIC(mask_debug);
#define GST_CAT_DEFAULT mask_debug

#define DEFAULT_INVERT FALSE
#define DEFAULT_EDGES TRUE

#define SOURCE_CAPS GST_VIDEO_CAPS_MAKE("{ A420, AYUV, BGRA, RGBA, ARGB, ABGR, GRAY8 }")

G_DECLARE_FINAL_TYPE(GstNbMask, gst_nb_mask, GST, NB_MASK, GstVideoFilter)

struct _GstNbMask {
    GstVideoFilter parent;

    /* Properties. */
    NbResultFilter filter;
    gboolean invert, edges;
    guint n_threads;

    /* The streaming thread's. */
    NbMasker *masker;
    GstVideoConverter *converter; /* NULL for a matte alone. */
    guint8 *matte;                /* NULL if it can be made in the output's own plane. */
};

G_DEFINE_FINAL_TYPE(GstNbMask, gst_nb_mask, GST_TYPE_VIDEO_FILTER)
GST_ELEMENT_REGISTER_DEFINE(nbmask, "nbmask", GST_RANK_NONE, gst_nb_mask_get_type())

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    g_autoptr(GstCaps) any_format = gst_caps_copy(caps);
    g_autoptr(GstCaps) template =
        gst_pad_get_pad_template_caps(direction == GST_PAD_SINK ? base->srcpad : base->sinkpad);

    for (guint i = 0; i < gst_caps_get_size(any_format); i++)
        gst_structure_remove_fields(gst_caps_get_structure(any_format, i), "format", "colorimetry",
                                    "chroma-site", NULL);
    g_autoptr(GstCaps) other = gst_caps_intersect(any_format, template);

    return filter ? gst_caps_intersect_full(filter, other, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&other);
}

/* Prefers the picture with alpha, since compositor takes GRAY8 too; and the least conversion. */
static GstCaps *fixate_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                            GstCaps *other)
{
    static const char *const colour_fields[] = {"colorimetry", "chroma-site"};
    GstVideoInfo in, out;

    if (direction != GST_PAD_SINK || !gst_video_info_from_caps(&in, caps))
        return gst_caps_fixate(other);
    const char *const formats[] = {GST_VIDEO_INFO_HAS_ALPHA(&in) ? GST_VIDEO_INFO_NAME(&in) : "",
                                   GST_VIDEO_INFO_IS_RGB(&in) ? "BGRA" : "A420",
                                   "AYUV",
                                   "BGRA",
                                   "RGBA",
                                   "ARGB",
                                   "ABGR",
                                   "A420"};

    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(GstCaps) one =
            gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, formats[i], NULL);

        if (gst_caps_can_intersect(other, one)) {
            gst_caps_take(&other, gst_caps_intersect(other, one));
            break;
        }
    }
    other = gst_caps_fixate(other);
    if (!GST_VIDEO_INFO_IS_YUV(&in) || !gst_video_info_from_caps(&out, other) ||
        !GST_VIDEO_INFO_IS_YUV(&out))
        return other;
    for (gsize i = 0; i < G_N_ELEMENTS(colour_fields); i++) {
        const GValue *value =
            gst_structure_get_value(gst_caps_get_structure(caps, 0), colour_fields[i]);

        if (value && !gst_structure_has_field(gst_caps_get_structure(other, 0), colour_fields[i]))
            gst_caps_set_value(other, colour_fields[i], value);
    }
    return other;
}

static void drop_format(GstNbMask *self)
{
    g_clear_pointer(&self->masker, nb_masker_free);
    g_clear_pointer(&self->converter, gst_video_converter_free);
    g_clear_pointer(&self->matte, g_free);
}

static gboolean set_info(GstVideoFilter *filter, GstCaps *in_caps, GstVideoInfo *in,
                         GstCaps *out_caps, GstVideoInfo *out)
{
    GstNbMask *self = GST_NB_MASK(filter);

    drop_format(self);
    if (!nb_caps_parse(&(GstVideoInfo){0}, in_caps, GST_ELEMENT(self)))
        return FALSE;
    GST_INFO_OBJECT(self, "from %s to %s", GST_VIDEO_INFO_NAME(in), GST_VIDEO_INFO_NAME(out));
    self->masker = nb_masker_new(self->n_threads);
    if (!GST_VIDEO_INFO_HAS_ALPHA(out))
        return TRUE;
    self->converter = gst_video_converter_new(in, out, NULL);
    if (GST_VIDEO_INFO_HAS_ALPHA(in) || GST_VIDEO_INFO_COMP_PSTRIDE(out, GST_VIDEO_COMP_A) > 1)
        self->matte = g_malloc((gsize)out->width * out->height);
    return self->converter != NULL;
}

static gboolean stop(GstBaseTransform *base)
{
    GstNbMask *self = GST_NB_MASK(base);

    drop_format(self);
    self->filter.warnings = (struct NbFilterWarnings){0};
    return TRUE;
}

/* Nothing moves, so results and regions still hold. */
static gboolean transform_meta(GstBaseTransform *base, GstBuffer *out, GstMeta *meta, GstBuffer *in)
{
    return !gst_meta_api_type_has_tag(
        meta->info->api, g_quark_from_static_string(GST_META_TAG_VIDEO_COLORSPACE_STR));
}

static void make_matte(GstNbMask *self, GstBuffer *buffer, const NbPicture *picture,
                       const NbByteMap *map)
{
    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_result_filter_read(&self->filter, GST_ELEMENT(self), buffer, &classes);

    GST_OBJECT_LOCK(self);
    NbMaskValues values = {.skipped = self->invert ? 255 : 0};
    const gboolean edges = self->edges;
    GST_OBJECT_UNLOCK(self);

    if (!result) {
        for (int y = 0; y < map->height; y++)
            memset(map->bytes + y * map->stride, values.skipped, map->width);
        return;
    }
    for (int label = GST_NB_LABEL_UNKNOWN; label < (int)gst_nb_result_get_n_classes(result);
         label++) {
        const char *name = gst_nb_result_get_label_name(result, label);
        const gboolean chosen = classes ? nb_class_index(classes, name) >= 0 : label >= 0;

        values.labels[1 + label] = chosen ? 255 - values.skipped : values.skipped;
    }
    if (edges)
        nb_masker_run(self->masker, result, picture, &values, TRUE, map);
    else
        nb_mask_tiles(result, &values, map);
}

static inline guint32 multiply(guint32 a, guint32 b)
{
    return (guint16)((guint16)(a * b + 128) + ((guint16)(a * b + 128) >> 8)) >> 8;
}

static void multiply_alpha(GstVideoFrame *frame, const guint8 *restrict matte)
{
    typedef guint32 Pixel __attribute__((aligned(1), may_alias));
    const int width = GST_VIDEO_FRAME_WIDTH(frame);
    const int plane = GST_VIDEO_FRAME_COMP_PLANE(frame, GST_VIDEO_COMP_A);
    const guint shift = 8 * GST_VIDEO_FRAME_COMP_POFFSET(frame, GST_VIDEO_COMP_A);

    for (int y = 0; y < GST_VIDEO_FRAME_HEIGHT(frame); y++, matte += width) {
        guint8 *row = (guint8 *)GST_VIDEO_FRAME_PLANE_DATA(frame, plane) +
                      (ptrdiff_t)y * GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);

        for (int x = 0; plane > 0 && x < width; x++)
            row[x] = multiply(row[x], matte[x]);
        for (int x = 0; plane == 0 && x < width; x++) {
            const guint32 pixel = GUINT32_FROM_LE(((Pixel *)row)[x]), old = pixel >> shift & 0xff;

            ((Pixel *)row)[x] = GUINT32_TO_LE(pixel ^ (old ^ multiply(old, matte[x])) << shift);
        }
    }
}

static gboolean mask(GstNbMask *self, const GstVideoFrame *in, const NbPicture *picture,
                     GstBuffer *buffer, GError **error)
{
    const GstVideoInfo *info = &GST_VIDEO_FILTER(self)->out_info;
    const int component = self->converter ? GST_VIDEO_COMP_A : 0;
    const NbRect visible = nb_video_frame_get_visible(in);
    GstVideoFrame out;

    /* Upstream is not told that crop metadata is read, so it should have cropped the pixels. */
    if (visible.x || visible.y || visible.width != info->width || visible.height != info->height)
        return nb_fail(error, NB_ERROR_INVALID,
                       "a frame is cropped by metadata; put videocrop before nbmask");
    if (!gst_video_frame_map(&out, info, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return nb_fail(error, NB_ERROR_FAILED, "a frame's memory cannot be written");
    if (self->converter)
        gst_video_converter_frame(self->converter, in, &out);

    const NbByteMap map = {
        self->matte ? self->matte : GST_VIDEO_FRAME_COMP_DATA(&out, component),
        self->matte ? info->width : GST_VIDEO_FRAME_COMP_STRIDE(&out, component),
        info->width,
        info->height,
    };

    make_matte(self, in->buffer, picture, &map);
    if (self->matte)
        multiply_alpha(&out, self->matte);
    gst_video_frame_unmap(&out);
    return TRUE;
}

/* In place of the base class's, which only warns of a frame that it cannot map. */
static GstFlowReturn transform(GstBaseTransform *base, GstBuffer *in, GstBuffer *out)
{
    g_autoptr(GError) error = NULL;
    GstVideoFrame frame;
    NbPicture picture;

    if (!GST_VIDEO_FILTER(base)->negotiated)
        return GST_FLOW_NOT_NEGOTIATED;
    if (nb_picture_map(&picture, &frame, &GST_VIDEO_FILTER(base)->in_info, in, &error)) {
        mask(GST_NB_MASK(base), &frame, &picture, out, &error);
        gst_video_frame_unmap(&frame);
    }
    if (error)
        GST_ELEMENT_ERROR(base, STREAM, FAILED, ("%s", error->message), (NULL));
    return error ? GST_FLOW_ERROR : GST_FLOW_OK;
}

#define FIELD(name) offsetof(GstNbMask, name)

static void gst_nb_mask_class_init(GstNbMaskClass *class)
{
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                                               GST_STATIC_CAPS(NB_VIDEO_CAPS));
    static GstStaticPadTemplate source =
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(SOURCE_CAPS));
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(class);
    const NbPropertyField fields[] = {
        {FIELD(filter.result_id), nb_result_id_spec()},
        {FIELD(filter.classes),
         nb_param_spec_text("classes", "Classes",
                            "A comma list of the classes that are opaque, which may have "
                            "\"unknown\" (default: all but that)",
                            NB_TEXT_NAMES, NB_PARAM_PLAYING)},
        {FIELD(invert),
         g_param_spec_boolean("invert", "Invert", "Make the classes clear, and all else opaque",
                              DEFAULT_INVERT, NB_PARAM_PLAYING)},
        {FIELD(edges), nb_edges_spec(DEFAULT_EDGES)},
        {FIELD(n_threads), nb_edge_threads_spec()},
        {0},
    };

    nb_install_properties(G_OBJECT_CLASS(class), fields);
    GST_DEBUG_CATEGORY_INIT(mask_debug, "nbmask", 0, "The nbmask element");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Class matte", "Filter/Effect/Video",
        "Makes a soft matte of some classes, alone or as the picture's alpha", NB_AUTHOR);
    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(class), &sink);
    gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(class), &source);

    transform_class->transform_caps = transform_caps;
    transform_class->fixate_caps = fixate_caps;
    transform_class->transform_meta = transform_meta;
    transform_class->transform = transform;
    transform_class->transform_ip = NULL;
    transform_class->stop = stop;
    GST_VIDEO_FILTER_CLASS(class)->set_info = set_info;
}

static void gst_nb_mask_init(GstNbMask *self)
{
}
