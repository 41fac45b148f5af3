/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Probes a decoder's pads, and puts an NbThinner between them. */
#include "tool/sources/decoder.h"

#include "tool/sources/thinner.h"

#include <gst/video/video.h>
#include <stdatomic.h>

#define DEEP_CODECS "h26[45]|vp9|ffv1|ffvhuff|m?jpeg.*|png|tiff|prores|dnxhd|magicyuv|cfhd|p[gp]m"
#define DATA_KEY "nb-decoder"

struct NbDecoder {
    const char *name;
    NbRate rate;
    NbThinner *thinner;
    GstCaps *packet_time; /* Names the metadata that takes a packet's PTS through the decoder. */

    /* Used only by the thread that brings packets. */
    GstPad *sink;
    GstSegment segment;
    NbPacketReader reader;
    gboolean stamps_arrival, is_feeding;
    GstClockTime first_arrival, next_dts;

    GstClockTime last_pts; /* As the decoder gave it. Used only by the thread that brings frames. */

    atomic_bool rest_is_cut_off; /* A JPEG that is decoded only at EOS is incomplete. */
    atomic_uint activity;
    _Atomic guint64 decoded, damaged;
    _Atomic GstClockTime last_time, busy_since, busy;
};

gboolean nb_is_hardware_decoder(GstElementFactory *factory)
{
    const char *class = gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS);

    return strstr(class, "Decoder") && strstr(class, "Video") && strstr(class, "Hardware");
}

static gpointer rank_hardware_first(gpointer unused)
{
    const char *ranked = g_getenv("GST_PLUGIN_FEATURE_RANK");
    GList *factories = gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY);

    for (const GList *at = factories; at && !ranked; at = at->next) {
        if (nb_is_hardware_decoder(at->data))
            gst_plugin_feature_set_rank(at->data, GST_RANK_PRIMARY + 1 +
                                                      gst_plugin_feature_get_rank(at->data));
    }
    gst_plugin_feature_list_free(factories);
    return NULL;
}

void nb_decoders_prefer_hardware(void)
{
    static GOnce once = G_ONCE_INIT;

    g_once(&once, rank_hardware_first, NULL);
}

static void stop_timing(NbDecoder *decoder)
{
    const GstClockTime since = atomic_exchange(&decoder->busy_since, 0);

    decoder->busy += since ? gst_util_get_timestamp() - since : 0;
}

static GstFlowReturn decode(GstBuffer *packet, gpointer data)
{
    NbDecoder *decoder = data;

    decoder->is_feeding = TRUE;
    decoder->busy_since = gst_util_get_timestamp();
    const GstFlowReturn flow = gst_pad_chain(decoder->sink, packet);

    stop_timing(decoder);
    decoder->is_feeding = FALSE;
    /* A demuxer that has already pushed all of a short clip would never report it. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(GST_PAD_PARENT(decoder->sink), flow);
    if (flow != GST_FLOW_ERROR || decoder->reader.codec != NB_CODEC_JPEG)
        return flow;
    /* jpegdec gives this for some broken headers, whatever `max-errors` says. Real failures are on
     * the bus. */
    decoder->damaged++;
    return GST_FLOW_OK;
}

/* A still frame is the one event that drains a GstVideoDecoder and changes nothing else. */
static void drain(gpointer data)
{
    NbDecoder *decoder = data;

    decoder->busy_since = gst_util_get_timestamp();
    gst_pad_send_event(decoder->sink, gst_video_event_new_still_frame(TRUE));
    gst_pad_send_event(decoder->sink, gst_video_event_new_still_frame(FALSE));
}

static void stamp_arrival(NbDecoder *decoder, GstBuffer *buffer)
{
    const GstClockTime now = gst_util_get_timestamp();

    decoder->first_arrival = MIN(decoder->first_arrival, now);
    GST_BUFFER_PTS(buffer) = now - decoder->first_arrival;
    GST_BUFFER_DTS(buffer) = GST_CLOCK_TIME_NONE;
}

static void stamp(NbDecoder *decoder, GstBuffer *packet, NbPacketKind kind)
{
    if (decoder->stamps_arrival)
        stamp_arrival(decoder, packet);
    if (GST_BUFFER_PTS_IS_VALID(packet)) {
        gst_buffer_add_reference_timestamp_meta(packet, decoder->packet_time,
                                                GST_BUFFER_PTS(packet), GST_CLOCK_TIME_NONE);
        return;
    }
    /* In a stream with no container, the decoder derives times by counting frames, and would miss
     * the skipped ones. */
    if ((decoder->rate.fps > 0 || decoder->rate.keyframes) &&
        GST_BUFFER_DURATION_IS_VALID(packet)) {
        if (!GST_BUFFER_DTS_IS_VALID(packet))
            GST_BUFFER_DTS(packet) = decoder->next_dts;
        decoder->next_dts = GST_BUFFER_DTS(packet) + GST_BUFFER_DURATION(packet);
        if (kind == NB_PACKET_KEY)
            GST_BUFFER_PTS(packet) = GST_BUFFER_DTS(packet);
    }
}

static GstPadProbeReturn take_packet(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    NbDecoder *decoder = data;

    if (decoder->is_feeding)
        return GST_PAD_PROBE_OK;
    GstBuffer *packet = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    GstFlowReturn *flow = &GST_PAD_PROBE_INFO_FLOW_RETURN(info);

    decoder->activity++;
    /* Otherwise these are pieces of a file, in which the decoder finds the frames. */
    if (decoder->segment.format != GST_FORMAT_TIME) {
        *flow = decode(packet, decoder);
        return GST_PAD_PROBE_HANDLED;
    }
    const NbPacketKind kind = nb_packet_read(&decoder->reader, packet);

    stamp(decoder, packet, kind);
    const GstClockTime time =
        gst_segment_to_stream_time(&decoder->segment, GST_FORMAT_TIME, GST_BUFFER_PTS(packet));

    decoder->damaged += kind == NB_PACKET_CUT_OFF;
    if (GST_CLOCK_TIME_IS_VALID(time))
        decoder->last_time = time;
    /* What an edit list cuts off is decoded for the frames after it, and is no frame itself. */
    if (GST_BUFFER_PTS(packet) < decoder->segment.start && !decoder->rate.keyframes)
        *flow = decode(packet, decoder);
    else
        *flow = nb_thinner_add_packet(decoder->thinner, packet, kind);
    return GST_PAD_PROBE_HANDLED;
}

static GstPadProbeReturn follow_event(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    NbDecoder *decoder = data;
    GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
    GstCaps *caps;

    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        nb_thinner_release(decoder->thinner);
        gst_event_parse_caps(event, &caps);
        nb_packet_reader_set_caps(&decoder->reader, caps);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        nb_thinner_release(decoder->thinner);
        gst_event_copy_segment(event, &decoder->segment);
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_EOS) {
        decoder->rest_is_cut_off =
            decoder->reader.codec == NB_CODEC_JPEG && decoder->segment.format != GST_FORMAT_TIME;
    }
    return GST_PAD_PROBE_OK;
}

/* A decoder never lets the PTS run backwards. After one that is far ahead, it repeats that for all
 * later frames; this gives them their own back. */
static void restore_time(NbDecoder *decoder, GstBuffer *frame)
{
    GstReferenceTimestampMeta *own =
        gst_buffer_get_reference_timestamp_meta(frame, decoder->packet_time);
    const gboolean is_stuck = GST_BUFFER_PTS(frame) == decoder->last_pts;

    decoder->last_pts = GST_BUFFER_PTS(frame);
    if (own && is_stuck)
        GST_BUFFER_PTS(frame) = own->timestamp;
    if (own)
        gst_buffer_remove_meta(frame, &own->parent);
    else if (decoder->stamps_arrival)
        stamp_arrival(decoder, frame);
}

static GstPadProbeReturn take_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    NbDecoder *decoder = data;
    GstBuffer *frame = info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));

    stop_timing(decoder);
    decoder->activity++;
    decoder->decoded++;
    if (decoder->rest_is_cut_off)
        GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_CORRUPTED);
    decoder->damaged += GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED);
    restore_time(decoder, frame);
    return nb_thinner_add_frame(decoder->thinner, frame, &GST_BUFFER_OFFSET(frame))
               ? GST_PAD_PROBE_OK
               : GST_PAD_PROBE_DROP;
}

static void clear_decoder(gpointer data)
{
    NbDecoder *decoder = data;

    nb_thinner_free(decoder->thinner);
    gst_caps_unref(decoder->packet_time);
}

void nb_decoder_unref(NbDecoder *decoder)
{
    g_atomic_rc_box_release_full(decoder, clear_decoder);
}

static NbDecoder *attach_to_output(GstPad *src, NbRate rate)
{
    NbDecoder *decoder = g_atomic_rc_box_new0(NbDecoder);

    decoder->rate = rate;
    decoder->thinner = nb_thinner_new(rate, &(NbThinnerOutput){decode, drain, decoder});
    decoder->packet_time = gst_caps_new_empty_simple("timestamp/x-nb-packet");
    decoder->first_arrival = decoder->last_pts = GST_CLOCK_TIME_NONE;
    g_object_set_data_full(G_OBJECT(src), DATA_KEY, decoder, (GDestroyNotify)nb_decoder_unref);
    gst_pad_add_probe(src, GST_PAD_PROBE_TYPE_BUFFER, take_frame, decoder, NULL);
    return decoder;
}

void nb_decoder_attach(GstElement *element, NbRate rate, gboolean stamps_arrival)
{
    NbDecoder *decoder = attach_to_output(GST_VIDEO_DECODER_SRC_PAD(element), rate);
    GstElementFactory *factory = gst_element_get_factory(element);

    decoder->name = g_intern_string(GST_OBJECT_NAME(factory));
    decoder->sink = GST_VIDEO_DECODER_SINK_PAD(element);
    decoder->stamps_arrival = stamps_arrival;
    /* gst-libav 1.26 loses a key frame that follows a gap in the frame numbers; 1.22 does not. */
    decoder->reader.needs_idr =
        g_str_equal(decoder->name, "avdec_h264") &&
        gst_plugin_feature_check_version(GST_PLUGIN_FEATURE(factory), 1, 23, 0);
    gst_pad_add_probe(decoder->sink, GST_PAD_PROBE_TYPE_BUFFER, take_packet, decoder, NULL);
    gst_pad_add_probe(decoder->sink, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, follow_event, decoder,
                      NULL);
    /* Some would end the stream at its first broken frame. */
    g_object_set(element, "max-errors", -1, NULL);
    /* With it, gst-libav crashes on a pixel format that GStreamer lacks, such as 12-bit grey.
     * Without it, codecs that paint over their last frame, such as Cinepak, lose their times. */
    if (g_regex_match_simple("^avdec_(" DEEP_CODECS ")$", decoder->name, 0, 0))
        g_object_set(element, "direct-rendering", FALSE, NULL);
}

NbDecoder *nb_decoder_find(GstPad *pad, NbRate rate)
{
    g_autoptr(GstPad) inner = gst_object_ref(pad);

    for (GstPad *target;
         GST_IS_GHOST_PAD(inner) && (target = gst_ghost_pad_get_target(GST_GHOST_PAD(inner)));
         inner = target)
        gst_object_unref(inner);
    NbDecoder *decoder = g_object_get_data(G_OBJECT(inner), DATA_KEY);

    return g_atomic_rc_box_acquire(decoder ? decoder : attach_to_output(inner, rate));
}

guint nb_decoder_count_activity(NbDecoder *decoder)
{
    return decoder->activity;
}

GstClockTime nb_decoder_get_last_time(NbDecoder *decoder)
{
    return decoder->last_time;
}

void nb_decoder_add_stats(NbDecoder *decoder, NbDecodingStats *stats)
{
    stats->decoder = decoder->name;
    stats->decoded += decoder->decoded;
    stats->damaged += decoder->damaged;
    stats->time += decoder->busy;
}
