/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's video frames as the engine's pictures. The tool uses this too: link with video_dep.
 */
#pragma once

#include "kernels/picture.h"

#include <gst/video/video.h>

/* Every NbFormat, those that need no unpacking first. */
#define NB_VIDEO_FORMATS                                                                           \
    "{ NV12, I420, YV12, NV21, Y42B, Y444, YUY2, UYVY, RGBx, BGRx, xRGB, xBGR, RGBA, BGRA, ARGB, " \
    "ABGR, RGB, BGR, P010_10LE, I420_10LE, GRAY8, GRAY16_LE }"
#define NB_VIDEO_CAPS GST_VIDEO_CAPS_MAKE(NB_VIDEO_FORMATS)

/* Whether the pixels are PQ or HLG, which the engine would take for ordinary ones. */
static inline gboolean nb_video_info_is_hdr(const GstVideoInfo *info)
{
    return info->colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
           info->colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

#define NB_HDR_WARNING                                                                             \
    "This is HDR video (PQ or HLG), whose colours are not converted. A model fits it only if it "  \
    "was taught on the same kind; otherwise record in SDR, or tone-map it first."

/* Maps a frame for reading, as gst_video_frame_map() does, but says why it cannot. Where the video
 * metadata is larger than the caps and there is no crop, the rest counts as padding. */
gboolean nb_video_frame_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                            GError **error);

/* The part of a mapped frame that its crop metadata leaves visible, with an origin that is inside
 * the frame; all of it if there is none. May be empty. */
NbRect nb_video_frame_get_visible(const GstVideoFrame *frame);

/* Describes the visible part of a mapped frame, with its colour range and matrix; nothing is
 * copied. Fails for a format that is not above, a frame past the limits, an empty crop, or planes
 * that run backwards or do not fit their memory. */
gboolean nb_picture_from_video_frame(NbPicture *picture, const GstVideoFrame *frame,
                                     GError **error);

/* Maps and describes a frame. Only on success must the caller unmap it. */
gboolean nb_picture_map(NbPicture *picture, GstVideoFrame *frame, const GstVideoInfo *info,
                        GstBuffer *buffer, GError **error);

/* A picture as gst_nb_classifier_classify() takes it. */
typedef struct NbRawPicture {
    GBytes *pixels;
    int width, height, stride;
    const char *format;
    const char *colorimetry; /* Valid, or NULL for GStreamer's default. */
} NbRawPicture;

/* Describes it, or says what does not fit; nothing is copied. */
gboolean nb_picture_from_raw(NbPicture *picture, const NbRawPicture *raw, GError **error);
