/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What can be told of a compressed frame without decoding it. */
#pragma once

#include <gst/gst.h>

typedef enum NbPacketKind {
    NB_PACKET_KEY,        /* Decoding can begin here. */
    NB_PACKET_LINKED_KEY, /* A key frame that is decoded only after the frames before it. */
    NB_PACKET_DELTA,      /* Needs earlier frames, and later ones may need it. */
    NB_PACKET_DISPOSABLE, /* No other frame needs it. */
    NB_PACKET_CUT_OFF,    /* A decoder would fill the rest with grey, and not say so. */
} NbPacketKind;

/* Starts as zero. */
typedef struct NbPacketReader {
    enum {
        NB_CODEC_OTHER,
        NB_CODEC_JPEG,
        NB_CODEC_H264,
        NB_CODEC_H265
    } codec;
    gboolean needs_idr;            /* The decoder cannot begin H.264 at any other key frame. */
    guint length_size;             /* Of the number before each NAL unit; 0 for start codes. */
    guint top_layer;               /* The highest temporal layer so far. */
    gboolean has_begun, has_ended; /* Whether any JPEG was seen, and any had an end marker. */
} NbPacketReader;

void nb_packet_reader_set_caps(NbPacketReader *reader, const GstCaps *caps);

/* Call it for each whole frame, in the order of decoding. */
NbPacketKind nb_packet_read(NbPacketReader *reader, GstBuffer *packet);
