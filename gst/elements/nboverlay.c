/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nboverlay: draws a classifier's result on the picture.
 *
 *   gst-launch-1.0 filesrc location=yard.avi ! decodebin ! nbclassify model=yard.nbm ! \
 *       nboverlay ! videoconvert ! autovideosink
 */
#include "elements/caps.h"
#include "elements/choice.h"
#include "elements/elements.h"
#include "elements/overlay/painter.h"
#include "model/names.h"
#include "video/picture.h"

#include <gst/base/gstbasetransform.h>

#define DEFAULT_OPACITY 0.4
#define DEFAULT_LEGEND TRUE
#define DEFAULT_SHOW NB_SHOW_CLASSES

enum {
    PROP_RESULT_ID = 1,
    PROP_OPACITY,
    PROP_CLASSES,
    PROP_LEGEND,
    PROP_SHOW,
};

G_DECLARE_FINAL_TYPE(GstNbOverlay, gst_nb_overlay, GST, NB_OVERLAY, GstBaseTransform)

struct _GstNbOverlay {
    GstBaseTransform parent;

    NbChoice choice;
    NbOverlayStyle style; /* Under the object lock. Its classes are those of `choice`. */

    /* The streaming thread's. */
    GstVideoInfo info;
    NbPainter *painter;
};

G_DEFINE_FINAL_TYPE(GstNbOverlay, gst_nb_overlay, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(nboverlay, "nboverlay", GST_RANK_NONE, gst_nb_overlay_get_type())

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);
    g_autoptr(GError) error = NULL;

    if (!nb_caps_parse(&self->info, in, &error)) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("%s", error->message), (NULL));
        return FALSE;
    }
    g_clear_pointer(&self->painter, nb_painter_free);
    self->painter = nb_painter_new(&self->info);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);

    g_clear_pointer(&self->painter, nb_painter_free);
    self->choice.warned_of_class = self->choice.warned_of_result = FALSE;
    return TRUE;
}

/* Also checks that the planes fit their memory. */
static gboolean find_view(GstNbOverlay *self, GstBuffer *buffer, NbRect *view, GError **error)
{
    GstVideoFrame frame;
    NbPicture picture;

    if (!self->painter)
        return nb_fail(error, NB_ERROR_INVALID, "a frame came before its caps");
    if (!nb_video_frame_map(&frame, &self->info, buffer, error))
        return FALSE;

    gboolean is_sound = nb_picture_from_video_frame(&picture, &frame, error);

    *view = nb_video_frame_get_visible(&frame);
    gst_video_frame_unmap(&frame);
    return is_sound;
}

static gboolean draw(GstNbOverlay *self, GstBuffer *buffer, GstNbResult *result,
                     const NbOverlayStyle *style, GError **error)
{
    const NbMarks *marks = nb_buffer_get_marks(buffer);
    GstVideoFrame frame;
    NbRect view = {0};

    /* Mapping for writing copies a frame that is shared, so a frame with no result is spared. */
    if (!result && !marks)
        return TRUE;
    if (!find_view(self, buffer, &view, error))
        return FALSE;
    if (!gst_video_frame_map(&frame, &self->info, buffer,
                             GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return nb_fail(error, NB_ERROR_FAILED, "a frame's memory cannot be written");
    nb_painter_draw(self->painter, &frame, view, result, marks, style);
    gst_video_frame_unmap(&frame);
    return TRUE;
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstNbOverlay *self = GST_NB_OVERLAY(transform);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) classes = NULL;
    g_autoptr(GstNbResult) result =
        nb_choice_read(&self->choice, GST_ELEMENT(self), buffer, &classes);

    GST_OBJECT_LOCK(self);
    NbOverlayStyle style = self->style;
    GST_OBJECT_UNLOCK(self);

    style.classes = classes;
    if (draw(self, buffer, result, &style, &error))
        return GST_FLOW_OK;
    GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error->message), (NULL));
    return GST_FLOW_ERROR;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstNbOverlay *self = GST_NB_OVERLAY(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_free(self->choice.result_id);
        self->choice.result_id = g_value_dup_string(value);
        break;
    case PROP_OPACITY:
        self->style.opacity = g_value_get_double(value);
        break;
    case PROP_CLASSES:
        g_strfreev(self->choice.classes);
        self->choice.classes = nb_class_list_parse(g_value_get_string(value));
        break;
    case PROP_LEGEND:
        self->style.legend = g_value_get_boolean(value);
        break;
    case PROP_SHOW:
        self->style.show = g_value_get_enum(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstNbOverlay *self = GST_NB_OVERLAY(object);

    GST_OBJECT_LOCK(self);
    switch (id) {
    case PROP_RESULT_ID:
        g_value_set_string(value, self->choice.result_id);
        break;
    case PROP_OPACITY:
        g_value_set_double(value, self->style.opacity);
        break;
    case PROP_CLASSES:
        g_value_take_string(value, nb_class_list_join(self->choice.classes));
        break;
    case PROP_LEGEND:
        g_value_set_boolean(value, self->style.legend);
        break;
    case PROP_SHOW:
        g_value_set_enum(value, self->style.show);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    nb_choice_clear(&GST_NB_OVERLAY(object)->choice);
    G_OBJECT_CLASS(gst_nb_overlay_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    static const GEnumValue shows[] = {
        {NB_SHOW_CLASSES, "Each tile's class", "classes"},
        {NB_SHOW_CONFIDENCE, "How sure the classifier is of each tile", "confidence"},
        {NB_SHOW_DEVICES, "Which device classified each tile", "devices"},
        {0},
    };

    g_object_class_install_property(class, PROP_RESULT_ID, nb_result_id_spec());
    g_object_class_install_property(class, PROP_OPACITY,
                                    g_param_spec_double("opacity", "Opacity",
                                                        "How much the colours hide of the picture",
                                                        0, 1, DEFAULT_OPACITY, NB_PARAM_PLAYING));
    g_object_class_install_property(
        class, PROP_CLASSES,
        g_param_spec_string("classes", "Classes",
                            "A comma list of the classes to draw, which may have \"unknown\" "
                            "(default: all)",
                            NULL, NB_PARAM_PLAYING));
    g_object_class_install_property(class, PROP_LEGEND,
                                    g_param_spec_boolean("legend", "Legend",
                                                         "List the colours, with their coverage",
                                                         DEFAULT_LEGEND, NB_PARAM_PLAYING));
    g_object_class_install_property(
        class, PROP_SHOW,
        g_param_spec_enum("show", "Show", "What the colours stand for",
                          g_enum_register_static("GstNbOverlayShow", shows), DEFAULT_SHOW,
                          NB_PARAM_PLAYING));
}

static void gst_nb_overlay_class_init(GstNbOverlayClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(class);

    object_class->set_property = set_property;
    object_class->get_property = get_property;
    object_class->finalize = finalize;
    install_properties(object_class);

    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(class), "Classification overlay", "Filter/Editor/Video",
        "Draws class colours, region outlines and a legend with coverage", NB_AUTHOR);
    nb_add_video_pads(GST_ELEMENT_CLASS(class), nb_caps_new_writable());

    transform_class->set_caps = set_caps;
    transform_class->stop = stop;
    transform_class->transform_ip = transform_ip;
}

static void gst_nb_overlay_init(GstNbOverlay *self)
{
    self->style = (NbOverlayStyle){DEFAULT_SHOW, DEFAULT_OPACITY, DEFAULT_LEGEND, NULL};
}
