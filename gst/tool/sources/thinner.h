/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the frames that an NbRate asks for, and keeps the others from the decoder where it can.
 * Packets and frames may come on two threads. */
#pragma once

#include "tool/sources/packet.h"
#include "tool/sources/video-types.h"

typedef struct NbThinner NbThinner;

/* The decoder, as the thinner drives it. */
typedef struct NbThinnerOutput {
    GstFlowReturn (*decode)(GstBuffer *packet, gpointer data); /* Takes the packet. */
    void (*drain)(gpointer data); /* Has it give up its frames and forget them. */
    gpointer data;
} NbThinnerOutput;

NbThinner *nb_thinner_new(NbRate rate, const NbThinnerOutput *output);
void nb_thinner_free(NbThinner *thinner);

/* Takes a writable packet, to decode it now, later or never. */
GstFlowReturn nb_thinner_add_packet(NbThinner *thinner, GstBuffer *packet, NbPacketKind kind);

/* Decodes the packets that were put off, as before a change of caps. */
GstFlowReturn nb_thinner_release(NbThinner *thinner);

/* Whether a decoded frame is wanted; a corrupted one never is. Sets its `number` among all. */
gboolean nb_thinner_add_frame(NbThinner *thinner, GstBuffer *frame, guint64 *number);
