/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream's times: when each frame was made, and whether it comes too late to classify. */
#pragma once

#include "meta/private.h"

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

/* Starts as zero but for `element`. The streaming thread's, except where noted. */
typedef struct NbTiming {
    GstBaseTransform *element;

    gboolean live; /* As upstream last answered a latency query. */
    GstClockTime upstream_latency;
    GstClockTime running_time, age; /* Of the current frame; either may be none. */

    /* Of the last classified frame. */
    GstClockTime last_pts;
    guint64 last_frame;
    GstClockTime finished, took; /* On the monotonic clock. */

    /* Under the element's object lock: events from downstream come on any thread. */
    GstClockTime earliest; /* Running time before which downstream finds frames late. */
    GstClockTime latency;  /* The pipeline's. */
    gboolean asked;        /* Whether upstream's answer still holds. */
} NbTiming;

/* After a flush, or when another stream starts. */
void nb_timing_restart(NbTiming *timing);

/* Takes note of QoS and latency events, on any thread. */
void nb_timing_observe(NbTiming *timing, GstEvent *event);

/* Makes `buffer` the current frame, and gives its times. */
NbStamp nb_timing_stamp(NbTiming *timing, GstBuffer *buffer, guint64 frame);

/* Whether the current frame should reuse a result, so that the stream catches up. */
gboolean nb_timing_is_late(NbTiming *timing);

/* Tells the application that the current frame was late. */
void nb_timing_post_qos(const NbTiming *timing, GstBuffer *buffer, const NbStamp *stamp);

/* The stream's seconds from the last classified frame to this one. */
double nb_timing_get_elapsed(const NbTiming *timing, const NbStamp *stamp,
                             const GstVideoInfo *info);

/* Notes that the frame is now classified, and returns how long that took since `started`. */
GstClockTime nb_timing_finish(NbTiming *timing, const NbStamp *stamp, GstClockTime started);
