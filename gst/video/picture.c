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

/* Without padding. */
static void measure_plane(const GstVideoInfo *info, guint plane, gint64 *row_bytes, gint64 *rows)
{
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(info->finfo, plane, components);
    *rows = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(info->finfo, components[0],
                                               GST_VIDEO_INFO_FIELD_HEIGHT(info));
    *row_bytes = 0;
    for (guint i = 0; i < GST_VIDEO_MAX_COMPONENTS && components[i] >= 0; i++) {
        *row_bytes = MAX(*row_bytes, (gint64)GST_VIDEO_INFO_COMP_WIDTH(info, components[i]) *
                                         GST_VIDEO_INFO_COMP_PSTRIDE(info, components[i]));
    }
}

/* GStreamer maps a plane without looking whether its stride and size agree with the memory. */
static gboolean plane_fits(const GstVideoFrame *frame, guint plane)
{
    gint64 row_bytes, rows;
    measure_plane(&frame->info, plane, &row_bytes, &rows);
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
        if (!plane_fits(frame, plane))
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

static gboolean describe_raw(GstVideoInfo *info, const NbRawPicture *raw, GError **error)
{
    NbFormat format = 0;
    while (format < NB_N_FORMATS && g_ascii_strcasecmp(nb_format_name(format), raw->format) != 0)
        format++;
    if (format == NB_N_FORMATS)
        return nb_fail(error, NB_ERROR_INVALID, "the format \"%s\" is not one of %s", raw->format,
                       NB_VIDEO_FORMATS);
    if (!nb_check_frame_size(raw->width, raw->height, error))
        return FALSE;
    if (!gst_video_info_set_format(info, gst_video_format_from_string(nb_format_name(format)),
                                   raw->width, raw->height))
        return nb_fail(error, NB_ERROR_LIMIT, "a %dx%d %s picture is too large for GStreamer",
                       raw->width, raw->height, raw->format);
    if (raw->colorimetry)
        gst_video_colorimetry_from_string(&info->colorimetry, raw->colorimetry);
    return TRUE;
}

gboolean nb_picture_from_raw(NbPicture *picture, const NbRawPicture *raw, GError **error)
{
    GstVideoInfo info;
    *picture = (NbPicture){.width = raw->width, .height = raw->height};
    if (!describe_raw(&info, raw, error) || !describe_pixels(picture, &info, error))
        return FALSE;

    const NbPacking *packing = nb_format_packing(picture->format);
    const guint n_planes = GST_VIDEO_INFO_N_PLANES(&info);
    gint64 starts[GST_VIDEO_MAX_PLANES + 1] = {0}, end = 0;
    for (guint plane = 0; plane < n_planes; plane++) {
        gint64 row_bytes, rows, stride = raw->stride;
        measure_plane(&info, plane, &row_bytes, &rows);
        if (plane == 0 && stride != 0 && stride < row_bytes)
            return nb_fail(error, NB_ERROR_INVALID,
                           "the stride is %d, but a row of %d %s pixels has %d bytes", raw->stride,
                           raw->width, raw->format, (int)row_bytes);
        if (plane > 0 && n_planes == 3 && packing->x_shift)
            stride = (stride / packing->steps[0] + 1) / 2 * packing->steps[1];
        picture->strides[plane] = stride = MAX(stride, row_bytes);
        starts[plane + 1] = starts[plane] + rows * stride;
        end = starts[plane + 1] - stride + row_bytes;
    }

    gsize size;
    const guint8 *data = g_bytes_get_data(raw->pixels, &size);
    if (size < (guint64)end)
        return nb_fail(error, NB_ERROR_INVALID,
                       "%zu bytes are too short for a %dx%d %s picture with a stride of %td, which "
                       "needs %" G_GINT64_FORMAT,
                       size, raw->width, raw->height, raw->format, picture->strides[0], end);
    for (guint plane = 0; plane < n_planes; plane++)
        picture->planes[plane] = data + starts[plane];
    return TRUE;
}
