/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands at the pads of a decoder that decodebin has plugged, and lets only those frames out that
 * are wanted and whole. Each has its number as its offset. */
#pragma once

#include "tool/sources/video-types.h"

typedef struct NbDecoder NbDecoder;

/* Ranks hardware decoders above the others, once, unless GST_PLUGIN_FEATURE_RANK has ranked. */
void nb_decoders_prefer_hardware(void);
gboolean nb_is_hardware_decoder(GstElementFactory *factory);

/* For a GstVideoDecoder that has had no data. With `stamps_arrival`, a
 * packet's time is when it came. */
void nb_decoder_attach(GstElement *element, NbRate rate, gboolean stamps_arrival);

/* A reference to the one that feeds a pad of decodebin; to a new one, if the video came raw. */
NbDecoder *nb_decoder_find(GstPad *pad, NbRate rate);
void nb_decoder_unref(NbDecoder *decoder);

/* Any thread may ask these. The count grows with every packet and frame, wanted or not. */
guint nb_decoder_count_activity(NbDecoder *decoder);
GstClockTime nb_decoder_get_last_time(NbDecoder *decoder); /* As stream time; 0 if none. */
void nb_decoder_add_stats(NbDecoder *decoder, NbDecodingStats *stats);
