/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-nboverlay
 *
 * Draws a classifier's result on the picture: tinted tiles, outlined regions and a legend.
 *
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=100 ! nbclassify model=landcover ! nboverlay ! \
 *     videoconvert ! autovideosink
 * ]|
 */
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/overlay/painter.h"
#include "model/names.h"
#include "video/palette.h"
#include "video/picture.h"

#include <gst/base/gstbasetransform.h>

GST_DEBUG_CATEGORY_STATIC(overlay_debug);
#define GST_CAT_DEFAULT overlay_debug

#define DEFAULT_OPACITY 0.4
#define DEFAULT_LEGEND TRUE
#define DEFAULT_EDGES FALSE
#define DEFAULT_SHOW NB_SHOW_CLASSES

G_DECLARE_FINAL_TYPE(GstNbOverlay, gst_nb_overlay, GST, NB_OVERLAY, GstBaseTransform)

struct _GstNbOverlay {
    GstBaseTransform parent;

    /* Properties. The classes for `style` are in `filter`. */
    NbResultFilter filter;
    NbOverlayStyle style;
    guint n_threads;

    /* The streaming thread's. */
    GstVideoInfo info;
    NbPainter *painter;
    GStrv checked_picks;
};

G_DEFINE_FINAL_TYPE(GstNbOverlay, gst_nb_overlay, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nboverlay, "nboverlay", GST_RANK_NONE, gst_nb_overlay_get_type())

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);

    if (!nb_caps_parse(&self->info, in, GST_ELEMENT(self)))
        return FALSE;
    GST_INFO_OBJECT(self, "drawing on %s", GST_VIDEO_INFO_NAME(&self->info));
    g_clear_pointer(&self->painter, nb_painter_free);
    self->painter = nb_painter_new(&self->info, self->n_threads);
    return TRUE;
}

static gboolean start(GstBaseTransform *transform)
{
    g_autoptr(GError) error = NULL;

    GST_OBJECT_LOCK(transform);
    nb_picks_check(GST_NB_OVERLAY(transform)->style.picks, &error);
    GST_OBJECT_UNLOCK(transform);
    if (error)
        GST_ELEMENT_ERROR(transform, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    return !error;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);

    g_clear_pointer(&self->painter, nb_painter_free);
    g_clear_pointer(&self->checked_picks, g_strfreev);
    self->filter.warnings = (struct NbFilterWarnings){0};
    return TRUE;
}

static gboolean draw(GstNbOverlay *self, GstBuffer *buffer, GstNbResult *result,
                     const NbOverlayStyle *style, GError **error)
{
    const NbTeachMarks *marks = nb_buffer_get_marks(buffer);
    GstVideoFrame frame;
    NbPicture picture;

    /* Mapping for writing copies a frame that is shared, so a frame with no result is spared. */
    if (!result && !marks)
        return TRUE;
    if (!self->painter)
        return nb_fail(error, NB_ERROR_INVALID, "a frame came before its caps");
    /* This checks that the planes fit their memory. */
    if (!nb_picture_map(&picture, &frame, &self->info, buffer, error))
        return FALSE;

    const NbRect view = nb_video_frame_get_visible(&frame);

    gst_video_frame_unmap(&frame);
    if (!gst_video_frame_map(&frame, &self->info, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return nb_fail(error, NB_ERROR_FAILED, "a frame's memory cannot be written");
    nb_painter_draw(self->painter, &frame, view, result, marks, style);
    gst_video_frame_unmap(&frame);
    return TRUE;
}

/* Once for each value of `colours`. A class that is being taught may not be in the result yet. */
static void warn_of_picks(GstNbOverlay *self, GstBuffer *buffer, const GstNbResult *result,
                          char **picks)
{
    g_autoptr(GError) error = NULL;

    if (!result || nb_buffer_get_marks(buffer) || nb_class_lists_equal(picks, self->checked_picks))
        return;
    g_strfreev(self->checked_picks);
    self->checked_picks = g_strdupv(picks);
    if (!nb_picks_check(picks, &error))
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
    for (; picks && *picks; picks++) {
        g_autofree char *name = nb_pick_parse(*picks, &(guint32){0});
        g_autofree char *missing = nb_describe_missing_class(name, result);

        if (missing)
            GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS, ("colours: %s", missing), (NULL));
    }
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_result_filter_read(&self->filter, GST_ELEMENT(self), buffer, &classes);

    GST_OBJECT_LOCK(self);
    NbOverlayStyle style = self->style;
    g_auto(GStrv) picks = g_strdupv(style.picks);
    GST_OBJECT_UNLOCK(self);

    style.classes = classes;
    style.picks = picks;
    warn_of_picks(self, buffer, result, picks);
    if (draw(self, buffer, result, &style, &error))
        return GST_FLOW_OK;
    GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error->message), (NULL));
    return GST_FLOW_ERROR;
}

#define FIELD(name) offsetof(GstNbOverlay, name)

static void gst_nb_overlay_class_init(GstNbOverlayClass *class)
{
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(class);
    static const GEnumValue shows[] = {
        {NB_SHOW_CLASSES, "Each tile's class", "classes"},
        {NB_SHOW_CONFIDENCE, "How sure the classifier is of each tile", "confidence"},
        {NB_SHOW_DEVICES, "Which device classified each tile", "devices"},
        {NB_SHOW_ANOMALY, "How abnormal each tile is, as a heat map", "anomaly"},
        {0},
    };
    const NbPropertyField fields[] = {
        {FIELD(filter.result_id), nb_result_id_spec()},
        {FIELD(filter.classes),
         nb_param_spec_text(
             "classes", "Classes",
             "A comma list of the classes to draw, which may have \"unknown\" (default: all)",
             NB_TEXT_NAMES, NB_PARAM_PLAYING)},
        {FIELD(style.picks),
         nb_param_spec_text(
             "colours", "Colours",
             "Class colours, such as grass=#3c4,road=#9a5cf5; the rest are chosen automatically",
             NB_TEXT_NAMES, NB_PARAM_PLAYING)},
        {FIELD(style.opacity),
         g_param_spec_double("opacity", "Opacity", "The opacity of the class colours", 0, 1,
                             DEFAULT_OPACITY, NB_PARAM_PLAYING)},
        {FIELD(style.legend),
         g_param_spec_boolean("legend", "Legend", "List the colours, with their coverage",
                              DEFAULT_LEGEND, NB_PARAM_PLAYING)},
        {FIELD(style.edges), nb_edges_spec(DEFAULT_EDGES)},
        {FIELD(n_threads), nb_edge_threads_spec()},
        {FIELD(style.show), g_param_spec_enum("show", "Show", "What the colours stand for",
                                              nb_register_enum("GstNbOverlayShow", shows),
                                              DEFAULT_SHOW, NB_PARAM_PLAYING)},
        {0},
    };

    nb_install_properties(G_OBJECT_CLASS(class), fields);
    GST_DEBUG_CATEGORY_INIT(overlay_debug, "nboverlay", 0, "The nboverlay element");
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Classification overlay", "Filter/Editor/Video",
        "Draws class colours, region outlines and a legend with coverage", NB_AUTHOR);
    nb_add_video_pads(GST_ELEMENT_CLASS(class), nb_caps_new_writable());

    transform_class->set_caps = set_caps;
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->transform_ip = transform_ip;
}

static void gst_nb_overlay_init(GstNbOverlay *self)
{
}
