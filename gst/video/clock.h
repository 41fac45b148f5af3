/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One time line for a stream in which some or all frames have no timestamp. */
#pragma once

#include <gst/gst.h>

/* All zero has seen no frame. */
typedef struct NbFrameClock {
    GstClockTime time, seen_at; /* Of the last frame; the second on the monotonic clock. */
    GstClockTime offset;
    gboolean has_timestamps;
} NbFrameClock;

/* The next frame's time; only differences between times have a meaning. A frame with no `timestamp`
 * follows the last by `duration`, or without that by the real time that has passed. */
static inline GstClockTime nb_frame_clock_tick(NbFrameClock *clock, GstClockTime timestamp,
                                               GstClockTime duration)
{
    const GstClockTime now = gst_util_get_timestamp();

    if (clock->seen_at)
        clock->time += GST_CLOCK_TIME_IS_VALID(duration) ? duration : now - clock->seen_at;
    if (GST_CLOCK_TIME_IS_VALID(timestamp)) {
        if (!clock->has_timestamps && clock->seen_at)
            clock->offset = clock->time - timestamp;
        clock->has_timestamps = TRUE;
        clock->time = timestamp + clock->offset;
    }
    clock->seen_at = now;
    return clock->time;
}
