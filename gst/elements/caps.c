/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The video that the elements take, and the pads that it passes through. */
#include "base/error.h"
#include "elements/elements.h"
#include "video/picture.h"

#define DMABUF "memory:DMABuf"
#define FIELD_CAPS                                                                                 \
    GST_VIDEO_CAPS_MAKE_WITH_FEATURES(GST_CAPS_FEATURE_FORMAT_INTERLACED, NB_VIDEO_FORMATS)        \
    ", interlace-mode = (string) alternate"

/* A DRM format without a modifier is linear, and only that can be read through a mapping. */
static GstCaps *make_dmabuf_caps(void)
{
#if GST_CHECK_VERSION(1, 24, 0)
    GValue formats = G_VALUE_INIT;
    g_value_init(&formats, GST_TYPE_LIST);
    for (NbFormat format = 0; format < NB_N_FORMATS; format++) {
        const guint32 fourcc = gst_video_dma_drm_fourcc_from_format(
            gst_video_format_from_string(nb_format_name(format)));
        if (fourcc == 0)
            continue;
        GValue name = G_VALUE_INIT;
        g_value_take_string(g_value_init(&name, G_TYPE_STRING),
                            gst_video_dma_drm_fourcc_to_string(fourcc, 0));
        gst_value_list_append_and_take_value(&formats, &name);
    }
    GstCaps *caps = gst_caps_from_string(GST_VIDEO_DMA_DRM_CAPS_MAKE);
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "drm-format", &formats);
    return caps;
#else
    return gst_caps_from_string(GST_VIDEO_CAPS_MAKE_WITH_FEATURES(DMABUF, NB_VIDEO_FORMATS));
#endif
}

static gboolean parse_layout(GstVideoInfo *info, const GstCaps *caps)
{
#if GST_CHECK_VERSION(1, 24, 0)
    GstVideoInfoDmaDrm drm;
    if (gst_video_is_dma_drm_caps(caps))
        return gst_video_info_dma_drm_from_caps(&drm, caps) &&
               gst_video_info_dma_drm_to_video_info(&drm, info);
#endif
    return gst_video_info_from_caps(info, caps);
}

GstCaps *nb_caps_new_writable(void)
{
    return gst_caps_from_string(NB_VIDEO_CAPS "; " FIELD_CAPS);
}

GstCaps *nb_caps_new_readable(void)
{
    GstCaps *caps = nb_caps_new_writable();
    gst_caps_append(caps, make_dmabuf_caps());
    return caps;
}

gboolean nb_caps_are_dmabuf(const GstCaps *caps)
{
    return gst_caps_features_contains(gst_caps_get_features(caps, 0), DMABUF);
}

gboolean nb_caps_parse(GstVideoInfo *info, const GstCaps *caps, GstElement *element)
{
    /* The size first: GStreamer refuses a huge frame too, but does not say why. */
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    g_autoptr(GError) error = NULL;
    int width, height;
    if (gst_structure_get_int(fields, "width", &width) &&
        gst_structure_get_int(fields, "height", &height))
        nb_check_frame_size(width, height, &error);
    if (!error && !parse_layout(info, caps)) {
        g_autofree char *text = gst_caps_to_string(caps);
        g_set_error(&error, NB_ERROR, NB_ERROR_INVALID, "these caps describe no video frame: %s",
                    text);
    }
    if (error && element)
        GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("%s", error->message), (NULL));
    return !error;
}

void nb_add_video_pads(GstElementClass *class, GstCaps *caps)
{
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}
