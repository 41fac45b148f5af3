/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gap events in place of the frames that an element holds back, in bounded memory. */
#include "elements/gaps.h"

/* Encoders and appsink keep every event until their next buffer, which may be days away. */
#define MAX_UNREAD_GAPS 1000

void nb_gaps_clear(NbGaps *gaps)
{
    gst_clear_event(&gaps->oldest);
    gaps->n_since = 0;
}

void nb_gaps_send(NbGaps *gaps, GstPad *src, GstBuffer *frame)
{
    if (gaps->oldest && gst_event_is_writable(gaps->oldest))
        nb_gaps_clear(gaps);
    if (!GST_BUFFER_PTS_IS_VALID(frame) || gaps->n_since == MAX_UNREAD_GAPS)
        return;

    GstEvent *gap = gst_event_new_gap(GST_BUFFER_PTS(frame), GST_BUFFER_DURATION(frame));

    if (!gaps->oldest)
        gaps->oldest = gst_event_ref(gap);
    gaps->n_since++;
    gst_pad_push_event(src, gap);
}
