/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipeline behind an NbVideo: uridecodebin ! videoconvert ! videoflip ! appsink. */
#pragma once

#include "tool/sources/decoder.h"

#include <gst/app/app.h>
#include <stdatomic.h>

typedef struct NbPipeline {
    GstElement *bin, *convert;
    GstAppSink *sink;
    GAsyncQueue *stopped; /* Gets an item once the bin has stopped. */
    NbRate rate;
    gboolean software_only;
    int pipe;             /* The descriptor of a named pipe; or -1. */
    gboolean is_remote;   /* Neither a file nor a pipe. */
    gboolean is_realtime; /* Its source does not wait for us, even if it plays a recording. */

    /* What the streaming threads have found. */
    NbDecoder *_Atomic decoder;
    GstElement *_Atomic source; /* The bin's. */
    atomic_uint n_received;     /* Buffers, of any stream. */
    atomic_bool has_type, is_multipart, is_adaptive, is_matroska, is_picture, uses_hardware;
    atomic_bool is_pushed; /* Its server has said that it is a camera, whatever length it gives. */
} NbPipeline;

/* Builds and starts it. Errors do not name the location, but may quote it. */
NbPipeline *nb_pipeline_new(const char *location, NbRate rate, gboolean software_only,
                            GError **error);

/* Adds to `stats`, which may be NULL. */
void nb_pipeline_free(NbPipeline *pipeline, NbDecodingStats *stats);

/* Once a frame has come. What seemed a snapshot is none if a second one comes. */
NbVideoKind nb_pipeline_find_kind(const NbPipeline *pipeline, gboolean is_first_frame);

/* 0 if not known. */
GstClockTime nb_pipeline_get_duration(const NbPipeline *pipeline);
