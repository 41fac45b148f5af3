/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a pipeline going while an element holds frames back. */
#pragma once

#include <gst/gst.h>

/* All zero has sent none. The streaming thread's. */
typedef struct NbGaps {
    GstEvent *oldest; /* Writable again once downstream has let go of it. */
    guint n_since;
} NbGaps;

void nb_gaps_clear(NbGaps *gaps);

/* Tells downstream that the frame's time has passed, so that its sink prerolls and its muxer does
 * not wait; but not while many gaps lie unread there. */
void nb_gaps_send(NbGaps *gaps, GstPad *src, GstBuffer *frame);

/* Sends one gap however many lie unread, for a sink that has been paused. It blocks until the sink
 * plays or stops. `time` is the last frame's, and may be none. */
void nb_gaps_preroll(GstPad *src, GstClockTime time);

/* Encoders and muxers hold gaps back, so a sink behind them may never preroll, and the pipeline's
 * other sinks would wait for it. If there are others, this sets async=false on the sinks downstream
 * of `element` (async-handling on a bin such as splitmuxsink), until the array that it returns is
 * freed. Call it on the way to READY: sinks go to PAUSED before the elements that feed them. */
GPtrArray *nb_disable_preroll_after(GstElement *element);
