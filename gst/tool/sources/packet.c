/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks at the ends of a JPEG, and at the NAL headers of H.264 and H.265 (table 7-1 of each). */
#include "tool/sources/packet.h"

enum {
    H264_SLICE = 1,
    H264_IDR = 5,
    H264_SEI = 6,
    H264_SPS = 7
};
enum {
    H265_LAST_UNREFERENCED = 14,
    H265_FIRST_KEY = 16,
    H265_FIRST_OTHER = 32
};

/* Where avcC and hvcC keep lengthSizeMinusOne. */
#define AVCC_LENGTH_SIZE 4
#define HVCC_LENGTH_SIZE 21

void nb_packet_reader_set_caps(NbPacketReader *reader, const GstCaps *caps)
{
    const GstStructure *format = gst_caps_get_structure(caps, 0);
    g_autoptr(GstBuffer) config = NULL;
    guint8 byte;

    reader->codec = gst_structure_has_name(format, "image/jpeg")     ? NB_CODEC_JPEG
                    : gst_structure_has_name(format, "video/x-h264") ? NB_CODEC_H264
                    : gst_structure_has_name(format, "video/x-h265") ? NB_CODEC_H265
                                                                     : NB_CODEC_OTHER;
    reader->length_size = 0;
    if (gst_structure_get(format, "codec_data", GST_TYPE_BUFFER, &config, NULL) &&
        gst_buffer_extract(
            config, reader->codec == NB_CODEC_H264 ? AVCC_LENGTH_SIZE : HVCC_LENGTH_SIZE, &byte, 1))
        reader->length_size = (byte & 3) + 1;
}

static NbPacketKind read_jpeg(NbPacketReader *reader, const guint8 *data, gsize size)
{
    const gboolean is_first = !reader->has_begun;

    reader->has_begun = TRUE;
    /* Padding may follow the end; a thumbnail's end comes before the picture's scan. */
    for (gsize i = size; i-- > 1 && !(data[i - 1] == 0xFF && data[i] == 0xDA);) {
        if (data[i - 1] == 0xFF && data[i] == 0xD9) {
            reader->has_ended = TRUE;
            return NB_PACKET_KEY;
        }
    }
    /* Some cameras never write the marker. */
    return reader->has_ended || is_first ? NB_PACKET_CUT_OFF : NB_PACKET_KEY;
}

/* The two bytes that begin the next NAL unit, or NULL. Moves `position` on. */
static const guint8 *next_unit(const NbPacketReader *reader, const GstMapInfo *map, gsize *position)
{
    const guint8 *data = map->data;
    gsize start = *position + reader->length_size, length = 0;

    if (!reader->length_size) {
        for (start += 3; start < map->size && memcmp(data + start - 3, "\0\0\1", 3) != 0;)
            start++;
    }
    if (start + 2 > map->size)
        return NULL;
    for (gsize i = start - reader->length_size; i < start; i++)
        length = length << 8 | data[i];
    *position = start + MIN(length, map->size - start);
    return data + start;
}

/* h264parse flags every I frame as a key, though later frames may refer past it. Those where
 * decoding can begin are IDR, or come with a recovery point or the parameter sets. */
static NbPacketKind read_h264(const NbPacketReader *reader, const GstMapInfo *map,
                              NbPacketKind flagged)
{
    NbPacketKind kind = NB_PACKET_DELTA;
    const guint8 *unit;

    for (gsize position = 0; (unit = next_unit(reader, map, &position));) {
        const guint type = unit[0] & 31, importance = unit[0] >> 5;

        if (type == H264_IDR)
            return NB_PACKET_KEY;
        if (type == H264_SLICE)
            return importance ? kind : NB_PACKET_DISPOSABLE;
        if (type == H264_SEI || type == H264_SPS)
            kind = flagged;
    }
    return kind;
}

/* A frame that its own layer does not refer to may still serve a higher one. */
static NbPacketKind read_h265(NbPacketReader *reader, const GstMapInfo *map)
{
    const guint8 *unit;

    for (gsize position = 0; (unit = next_unit(reader, map, &position));) {
        const guint type = unit[0] >> 1, layer = unit[1] & 7;

        if (type >= H265_FIRST_OTHER)
            continue;
        reader->top_layer = MAX(reader->top_layer, layer);
        if (type <= H265_LAST_UNREFERENCED && type % 2 == 0 && layer == reader->top_layer)
            return NB_PACKET_DISPOSABLE;
        return type >= H265_FIRST_KEY ? NB_PACKET_KEY : NB_PACKET_DELTA;
    }
    return NB_PACKET_DELTA;
}

NbPacketKind nb_packet_read(NbPacketReader *reader, GstBuffer *packet)
{
    NbPacketKind kind = GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT) ? NB_PACKET_DELTA
                                                                                   : NB_PACKET_KEY;
    GstMapInfo map;

    if (reader->codec == NB_CODEC_OTHER || !gst_buffer_map(packet, &map, GST_MAP_READ))
        return kind;
    /* With no PTS, a frame's number is known only by decoding those that are shown before it. */
    if (kind == NB_PACKET_KEY && (reader->needs_idr || !GST_BUFFER_PTS_IS_VALID(packet)))
        kind = NB_PACKET_LINKED_KEY;
    if (reader->codec == NB_CODEC_JPEG)
        kind = read_jpeg(reader, map.data, map.size);
    else
        kind = reader->codec == NB_CODEC_H264 ? read_h264(reader, &map, kind)
                                              : read_h265(reader, &map);
    gst_buffer_unmap(packet, &map);
    return kind;
}
