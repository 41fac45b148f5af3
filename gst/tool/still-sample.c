/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoded still as something to push into a pipeline. */
#include "tool/still-sample.h"

#include <gst/video/video.h>

static GstCaps *make_caps(const NbPicture *picture)
{
    GstVideoInfo info;

    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_NV12, picture->width, picture->height);
    gst_video_colorimetry_from_string(&info.colorimetry, GST_VIDEO_COLORIMETRY_BT601);
    info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    info.chroma_site = GST_VIDEO_CHROMA_SITE_JPEG;
    return gst_video_info_to_caps(&info);
}

GstSample *nb_still_sample_new(NbImage *image)
{
    const NbPicture *picture = &image->picture;
    gsize offsets[GST_VIDEO_MAX_PLANES] = {0, image->chroma - image->luma};
    int strides[GST_VIDEO_MAX_PLANES] = {(int)image->stride, (int)image->stride};
    const gsize size = offsets[1] + (gsize)image->stride * ((picture->height + 1) / 2);
    g_autoptr(GstCaps) caps = make_caps(picture);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_full(0, image->luma, size, 0, size, image,
                                                              (GDestroyNotify)nb_image_unref);

    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_NV12,
                                   picture->width, picture->height, 2, offsets, strides);
    GST_BUFFER_PTS(buffer) = 0;
    return gst_sample_new(buffer, caps, NULL, NULL);
}
