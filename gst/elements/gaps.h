/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gap events in place of the frames that an element holds back, in bounded memory. */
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
