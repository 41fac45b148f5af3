/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's video frames as the engine's pictures. */
#include "video/picture.h"

#include "base/error.h"

/* Any other matrix counts as BT.601. */
static const NbMatrix matrices[] = {
    [GST_VIDEO_COLOR_MATRIX_FCC] = NB_MATRIX_FCC,
    [GST_VIDEO_COLOR_MATRIX_BT709] = NB_MATRIX_BT709,
    [GST_VIDEO_COLOR_MATRIX_SMPTE240M] = NB_MATRIX_SMPTE240M,
    [GST_VIDEO_COLOR_MATRIX_BT2020] = NB_MATRIX_BT2020,
};

static gboolean describe_pixels(NbPicture *picture, const GstVideoInfo *info, GError **error)
{
    guint format = 0;
    while (format < NB_N_FORMATS && !g_str_equal(nb_format_name(format), GST_VIDEO_INFO_NAME(info)))
        format++;
    if (format == NB_N_FORMATS)
        return nb_fail(error, NB_ERROR_INVALID, "cannot read %s frames; convert them first",
                       GST_VIDEO_INFO_NAME(info));
    picture->format = format;

    const GstVideoColorimetry *colour = &info->colorimetry;
    picture->limited_range = colour->range == GST_VIDEO_COLOR_RANGE_UNKNOWN
                                 ? GST_VIDEO_INFO_IS_YUV(info)
                                 : colour->range == GST_VIDEO_COLOR_RANGE_16_235;
    if (colour->matrix < G_N_ELEMENTS(matrices))
        picture->matrix = matrices[colour->matrix];
    return TRUE;
}

/* GStreamer maps a plane without looking whether its stride and size agree with the memory. */
static gboolean plane_fits(const GstVideoFrame *frame, guint plane, int height)
{
    const GstVideoFormatInfo *format = frame->info.finfo;
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(format, plane, components);
    const int first = components[0];
    const gint64 rows = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(format, first, height);
    gint64 row_bytes = 0;
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++) {
        row_bytes = MAX(row_bytes, (gint64)GST_VIDEO_FRAME_COMP_WIDTH(frame, components[i]) *
                                       GST_VIDEO_FRAME_COMP_PSTRIDE(frame, components[i]));
    }
    const gint64 stride = GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
    if (stride < row_bytes)
        return FALSE;

    /* Producers with a map function of their own need not fill the map in. */
    const GstMapInfo *map = &frame->map[frame->meta ? plane : 0];
    const guint8 *start = frame->data[plane];
    if (!map->data || start < map->data || start > map->data + map->size)
        return frame->meta != NULL;
    return (rows - 1) * stride + row_bytes <= map->data + map->size - start;
}

gboolean nb_video_frame_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                            GError **error)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (meta && (meta->format != GST_VIDEO_INFO_FORMAT(info) || (int)meta->width < info->width ||
                 (int)meta->height < info->height))
        return nb_fail(error, NB_ERROR_INVALID,
                       "the caps say %dx%d %s, but a buffer's video metadata says %ux%u %s",
                       info->width, info->height, GST_VIDEO_INFO_NAME(info), meta->width,
                       meta->height, gst_video_format_to_string(meta->format));
    if (!gst_video_frame_map(frame, info, buffer, GST_MAP_READ))
        return nb_fail(error, NB_ERROR_INVALID,
                       "cannot read a buffer of %zu bytes as a %dx%d %s frame: it is too short, or "
                       "its memory cannot be mapped",
                       gst_buffer_get_size(buffer), info->width, info->height,
                       GST_VIDEO_INFO_NAME(info));
    if (meta && !gst_buffer_get_video_crop_meta(buffer)) {
        frame->info.width = info->width;
        frame->info.height = info->height;
    }
    return TRUE;
}

NbRect nb_video_frame_get_visible(const GstVideoFrame *frame)
{
    const guint width = GST_VIDEO_FRAME_WIDTH(frame);
    const guint height = GST_VIDEO_INFO_FIELD_HEIGHT(&frame->info);
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(frame->buffer);
    if (!crop)
        return (NbRect){0, 0, (int)width, (int)height};
    if (crop->x >= width || crop->y >= height)
        return (NbRect){0};
    return (NbRect){(int)crop->x, (int)crop->y, (int)MIN(crop->width, width - crop->x),
                    (int)MIN(crop->height, height - crop->y)};
}

gboolean nb_picture_from_video_frame(NbPicture *picture, const GstVideoFrame *frame, GError **error)
{
    NbPicture whole = {.width = GST_VIDEO_FRAME_WIDTH(frame),
                       .height = GST_VIDEO_INFO_FIELD_HEIGHT(&frame->info)};
    if (!nb_check_frame_size(whole.width, whole.height, error) ||
        !describe_pixels(&whole, &frame->info, error))
        return FALSE;

    for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(frame); plane++) {
        whole.planes[plane] = frame->data[plane];
        whole.strides[plane] = GST_VIDEO_FRAME_PLANE_STRIDE(frame, plane);
        if (!plane_fits(frame, plane, whole.height))
            return nb_fail(error, NB_ERROR_INVALID,
                           "plane %u of a %dx%d %s frame, with a stride of %td, does not fit its "
                           "memory",
                           plane, whole.width, whole.height, GST_VIDEO_INFO_NAME(&frame->info),
                           whole.strides[plane]);
    }

    const NbRect visible = nb_video_frame_get_visible(frame);
    if (visible.width == 0 || visible.height == 0)
        return nb_fail(error, NB_ERROR_INVALID, "the crop metadata leaves nothing of the frame");
    *picture = nb_picture_crop(&whole, visible);
    return TRUE;
}

gboolean nb_picture_map(NbPicture *picture, GstVideoFrame *frame, const GstVideoInfo *info,
                        GstBuffer *buffer, GError **error)
{
    if (!nb_video_frame_map(frame, info, buffer, error))
        return FALSE;
    if (nb_picture_from_video_frame(picture, frame, error))
        return TRUE;
    gst_video_frame_unmap(frame);
    return FALSE;
}
