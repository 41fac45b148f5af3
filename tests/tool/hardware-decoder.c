/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plugin that passes for a hardware decoder of VP8, with no rank, as many have. It gives black
 * frames, and fails on those wider than 64 pixels. */
#include <gst/video/video.h>

#define PACKAGE "nbclassify"
#define MOST_WIDTH 64

static gboolean set_format(GstVideoDecoder *decoder, GstVideoCodecState *input)
{
    gst_video_codec_state_unref(gst_video_decoder_set_output_state(
        decoder, GST_VIDEO_FORMAT_GRAY8, input->info.width, input->info.height, input));
    return input->info.width <= MOST_WIDTH;
}

static GstFlowReturn handle_frame(GstVideoDecoder *decoder, GstVideoCodecFrame *frame)
{
    if (gst_video_decoder_allocate_output_frame(decoder, frame) == GST_FLOW_OK)
        gst_buffer_memset(frame->output_buffer, 0, 0, G_MAXSIZE);
    return gst_video_decoder_finish_frame(decoder, frame);
}

static void class_init(gpointer class, gpointer unused)
{
    static GstStaticPadTemplate pads[] = {
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS("video/x-vp8")),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw")),
    };

    gst_element_class_add_static_pad_template(class, &pads[0]);
    gst_element_class_add_static_pad_template(class, &pads[1]);
    gst_element_class_set_static_metadata(class, "Mock", "Codec/Decoder/Video/Hardware", "Mock",
                                          PACKAGE);
    GST_VIDEO_DECODER_CLASS(class)->set_format = set_format;
    GST_VIDEO_DECODER_CLASS(class)->handle_frame = handle_frame;
}

static gboolean plugin_init(GstPlugin *plugin)
{
    return gst_element_register(plugin, "mockvp8dec", GST_RANK_NONE,
                                g_type_register_static_simple(GST_TYPE_VIDEO_DECODER, "MockVp8Dec",
                                                              sizeof(GstVideoDecoderClass),
                                                              class_init, sizeof(GstVideoDecoder),
                                                              NULL, 0));
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, mock, "Mock", plugin_init, "1", "LGPL",
                  PACKAGE, "https://example.org")
