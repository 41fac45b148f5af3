/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wraps, copies and converts the pixels of images. */
#include "tool/image-sample.h"

#include "engine/scene.h"
#include "video/image-meta.h"
#include "video/picture.h"

static const GstVideoColorMatrix matrices[] = {
    [NB_MATRIX_BT601] = GST_VIDEO_COLOR_MATRIX_BT601,
    [NB_MATRIX_BT709] = GST_VIDEO_COLOR_MATRIX_BT709,
    [NB_MATRIX_BT2020] = GST_VIDEO_COLOR_MATRIX_BT2020,
    [NB_MATRIX_SMPTE240M] = GST_VIDEO_COLOR_MATRIX_SMPTE240M,
    [NB_MATRIX_FCC] = GST_VIDEO_COLOR_MATRIX_FCC,
};

GstVideoColorimetry nb_image_colorimetry(const NbImage *image)
{
    GstVideoColorimetry colorimetry;

    gst_video_colorimetry_from_string(&colorimetry, GST_VIDEO_COLORIMETRY_BT601);
    colorimetry.matrix = matrices[image->picture.matrix];
    if (!image->picture.limited_range)
        colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    return colorimetry;
}

/* Takes the image. Its layout is GStreamer's own, but for the chroma's place at an odd height. */
static GstBuffer *wrap(NbImage *image, GstVideoInfo *info)
{
    const NbPicture *picture = &image->picture;

    gst_video_info_set_format(info, GST_VIDEO_FORMAT_NV12, picture->width, picture->height);
    info->colorimetry = nb_image_colorimetry(image);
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

    nb_buffer_set_image(buffer, image);
    return gst_sample_new(buffer, caps, NULL, NULL);
}

NbImage *nb_image_from_buffer(GstCaps *caps, GstBuffer *buffer, const NbRegion *region,
                              GError **error)
{
    const NbImage *source = nb_buffer_get_image(buffer);
    NbImage *image = NULL;
    GstVideoInfo info;
    GstVideoFrame frame;
    NbPicture picture;

    if (region && source && source->scene)
        return nb_scene_cut(source->scene, region, NULL, error);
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

GstSample *nb_sample_stretch(GstSample *sample, const NbLevels *levels, NbStretcher **stretcher)
{
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    GstVideoInfo info, own;
    GstVideoFrame frame;
    NbPicture picture;

    if (!nb_levels_have_range(levels) ||
        !gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        GST_VIDEO_INFO_FORMAT(&info) != GST_VIDEO_FORMAT_GRAY16_LE ||
        !nb_picture_map(&picture, &frame, &info, buffer, NULL))
        return sample;
    g_autoptr(GstBuffer) stretched =
        wrap(nb_image_copy(nb_stretch_picture(stretcher, levels, &picture)), &own);

    gst_video_frame_unmap(&frame);
    gst_buffer_copy_into(stretched, buffer, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0,
                         -1);
    gpointer state = NULL;
    for (GstReferenceTimestampMeta *time;
         (time = (GstReferenceTimestampMeta *)gst_buffer_iterate_meta_filtered(
              buffer, &state, GST_REFERENCE_TIMESTAMP_META_API_TYPE));)
        gst_buffer_add_reference_timestamp_meta(stretched, time->reference, time->timestamp,
                                                time->duration);
    own.fps_n = info.fps_n;
    own.fps_d = info.fps_d;
    own.par_n = info.par_n;
    own.par_d = info.par_d;
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&own);

    gst_sample_unref(sample);
    return gst_sample_new(stretched, caps, NULL, NULL);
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
