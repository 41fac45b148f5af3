/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wraps, copies and converts the pixels of images. */
#include "tool/image-sample.h"

#include "engine/regions.h"
#include "video/picture.h"

static const GstVideoColorMatrix matrices[] = {
    [NB_MATRIX_BT601] = GST_VIDEO_COLOR_MATRIX_BT601,
    [NB_MATRIX_BT709] = GST_VIDEO_COLOR_MATRIX_BT709,
    [NB_MATRIX_BT2020] = GST_VIDEO_COLOR_MATRIX_BT2020,
    [NB_MATRIX_SMPTE240M] = GST_VIDEO_COLOR_MATRIX_SMPTE240M,
    [NB_MATRIX_FCC] = GST_VIDEO_COLOR_MATRIX_FCC,
};

/* Takes the image. Its layout is GStreamer's own, but for the chroma's place at an odd height. */
static GstBuffer *wrap(NbImage *image, GstVideoInfo *info)
{
    const NbPicture *picture = &image->picture;

    gst_video_info_set_format(info, GST_VIDEO_FORMAT_NV12, picture->width, picture->height);
    gst_video_colorimetry_from_string(&info->colorimetry, GST_VIDEO_COLORIMETRY_BT601);
    info->colorimetry.matrix = matrices[picture->matrix];
    if (!picture->limited_range)
        info->colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    info->chroma_site = GST_VIDEO_CHROMA_SITE_JPEG;
    info->offset[1] = image->chroma - image->luma;
    info->size = info->offset[1] + (gsize)image->stride * ((picture->height + 1) / 2);
    GstBuffer *buffer = gst_buffer_new_wrapped_full(0, image->luma, info->size, 0, info->size,
                                                    image, (GDestroyNotify)nb_image_unref);

    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12,
                                   info->width, info->height, 2, info->offset, info->stride);
    GST_BUFFER_PTS(buffer) = 0;
    return buffer;
}

GstSample *nb_image_to_sample(NbImage *image)
{
    GstVideoInfo info;
    g_autoptr(GstBuffer) buffer = wrap(image, &info);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);

    return gst_sample_new(buffer, caps, NULL, NULL);
}

NbImage *nb_image_from_buffer(GstCaps *caps, GstBuffer *buffer, const NbRegion *region,
                              GError **error)
{
    NbImage *image = NULL;
    GstVideoInfo info;
    GstVideoFrame frame;
    NbPicture picture;

    if (!gst_video_info_from_caps(&info, caps) ||
        !gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ)) {
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "cannot read a frame's pixels");
        return NULL;
    }
    if (nb_picture_from_video_frame(&picture, &frame, error))
        image = region ? nb_region_cut(region, &picture) : nb_image_copy(&picture);
    gst_video_frame_unmap(&frame);
    return image;
}

void nb_image_convert(NbImage *image, const GstVideoInfo *info, guint8 *pixels)
{
    GstVideoInfo own;
    GstVideoFrame from, to;
    g_autoptr(GstBuffer) input = wrap(nb_image_ref(image), &own);
    g_autoptr(GstBuffer) output =
        gst_buffer_new_wrapped_full(0, pixels, info->size, 0, info->size, NULL, NULL);

    own.fps_n = info->fps_n;
    /* Chroma is repeated, not blended, so that a crop that is read again has its own back. */
    GstVideoConverter *converter = gst_video_converter_new(
        &own, info,
        gst_structure_new("options", GST_VIDEO_CONVERTER_OPT_CHROMA_MODE,
                          GST_TYPE_VIDEO_CHROMA_MODE, GST_VIDEO_CHROMA_MODE_NONE, NULL));

    gst_video_frame_map(&from, &own, input, GST_MAP_READ);
    gst_video_frame_map(&to, info, output, GST_MAP_WRITE);
    gst_video_converter_frame(converter, &from, &to);
    gst_video_frame_unmap(&to);
    gst_video_frame_unmap(&from);
    gst_video_converter_free(converter);
}
