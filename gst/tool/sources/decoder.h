/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Watches the pads of a decoder that decodebin has plugged, and drops the frames that are damaged
 * or not wanted. The offset of each other frame is its number. */
#pragma once

#include "tool/sources/video-types.h"

typedef struct NbDecoder NbDecoder;

/* Ranks hardware decoders above the others, once, unless GST_PLUGIN_FEATURE_RANK has ranked. */
void nb_decoders_prefer_hardware(void);
gboolean nb_is_hardware_decoder(GstElementFactory *factory);

/* For a GstVideoDecoder that has had no data. With `stamps_arrival`, a
 * packet's time is when it came. */
void nb_decoder_attach(GstElement *element, NbRate rate, gboolean stamps_arrival);

/* Returns a reference to the decoder behind a pad of decodebin. Raw video has none, and gets a new
 * one. */
NbDecoder *nb_decoder_find(GstPad *pad, NbRate rate);
void nb_decoder_unref(NbDecoder *decoder);

/* Any thread may ask these. The count grows with every packet and frame, wanted or not. */
guint nb_decoder_count_activity(NbDecoder *decoder);
GstClockTime nb_decoder_get_last_time(NbDecoder *decoder); /* As stream time; 0 if none. */
void nb_decoder_add_stats(NbDecoder *decoder, NbDecodingStats *stats);
