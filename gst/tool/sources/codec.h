/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compressed copies of images. An encoder takes long to start, so small ones share a frame. */
#pragma once

#include "tool/sources/annotated.h"

typedef struct NbCodec NbCodec;

/* `emit` gets each copy, on the caller's thread and in an order that depends only on the images. */
NbCodec *nb_codec_new(guint n_threads, NbAnnotatedFunc *emit, gpointer data, GError **error);

/* Drops what was not finished. */
void nb_codec_free(NbCodec *codec);

/* `choice`, from 0 to below 1, picks the quality. */
gboolean nb_codec_add(NbCodec *codec, const NbAnnotated *annotated, double choice, GError **error);

/* Emits all that is still on its way. */
gboolean nb_codec_finish(NbCodec *codec, GError **error);
