/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Time is cut into slots of 1/fps, and the first frame that is decoded in each is wanted.
 *
 * Packets are held back until one arrives that may be the first of its slot. A key frame lets the
 * held ones be dropped. If every slot has a key frame, only key frames count as first. A wrong
 * guess at the next key frame delays a frame, but never loses one. */
#include "tool/sources/thinner.h"

#include "video/clock.h"

#include <math.h>

#define ASSUMED_DURATION (GST_SECOND / 25)
#define MAX_HELD_PACKETS 1024
/* As many frames as H.264 and H.265 may reorder. */
#define N_RECENT 16

struct NbThinner {
    NbRate rate;
    NbThinnerOutput output;
    GstCaps *unwanted; /* Names the metadata on what is decoded only for a later key frame. */

    /* Used only by the thread that brings packets. */
    GQueue held;
    GstClockTime key_time, key_interval; /* None until known. */
    GstClockTime restart_time;           /* Frames before this refer to some that were skipped. */
    GstClockTime recent[N_RECENT];       /* Of the last packets that might be first. */
    guint n_recent;
    gboolean needs_drain;
    guint n_to_follow; /* How many more packets to decode, since they may hold earlier frames. */
    guint n_untimed;   /* Skipped since the last key frame, with no PTS. */

    /* Used only by the thread that brings frames. */
    NbFrameClock clock;
    gint64 last_slot;

    GMutex lock;         /* For the rest. */
    GstClockTime origin; /* Of slot 0; none until known. */
    GstClockTime margin; /* So that rounding and jitter do not move a frame to the slot before. */
    GArray *skipped;     /* The PTS of packets that a later frame's number has yet to count. */
    guint64 next_number;
};

NbThinner *nb_thinner_new(NbRate rate, const NbThinnerOutput *output)
{
    NbThinner *thinner = g_new0(NbThinner, 1);

    thinner->rate = rate;
    thinner->output = *output;
    thinner->unwanted = gst_caps_new_empty_simple("timestamp/x-nb-unwanted");
    thinner->key_time = thinner->key_interval = thinner->origin = GST_CLOCK_TIME_NONE;
    thinner->last_slot = G_MININT64;
    thinner->skipped = g_array_new(FALSE, FALSE, sizeof(GstClockTime));
    g_mutex_init(&thinner->lock);
    return thinner;
}

void nb_thinner_free(NbThinner *thinner)
{
    g_queue_clear_full(&thinner->held, (GDestroyNotify)gst_buffer_unref);
    g_array_unref(thinner->skipped);
    gst_caps_unref(thinner->unwanted);
    g_mutex_clear(&thinner->lock);
    g_free(thinner);
}

static GstClockTime get_duration(GstBuffer *buffer)
{
    const GstClockTime duration = GST_BUFFER_DURATION(buffer);

    return duration > 0 && GST_CLOCK_TIME_IS_VALID(duration) ? duration : ASSUMED_DURATION;
}

static gint64 find_slot(NbThinner *thinner, GstClockTime time, GstBuffer *buffer)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thinner->lock);

    if (!GST_CLOCK_TIME_IS_VALID(thinner->origin)) {
        thinner->origin = time;
        thinner->margin = MIN(get_duration(buffer), ASSUMED_DURATION) / 3;
    }
    const GstClockTimeDiff since = GST_CLOCK_DIFF(thinner->origin, time + thinner->margin);

    return (gint64)floor((double)since / GST_SECOND * thinner->rate.fps);
}

static void skip(NbThinner *thinner, GstBuffer *packet)
{
    g_mutex_lock(&thinner->lock);
    if (GST_BUFFER_PTS_IS_VALID(packet))
        g_array_append_val(thinner->skipped, GST_BUFFER_PTS(packet));
    else
        thinner->n_untimed++;
    g_mutex_unlock(&thinner->lock);
    gst_buffer_unref(packet);
}

GstFlowReturn nb_thinner_release(NbThinner *thinner)
{
    GstFlowReturn flow = GST_FLOW_OK;

    while (flow == GST_FLOW_OK && thinner->held.length) {
        flow = thinner->output.decode(g_queue_pop_head(&thinner->held), thinner->output.data);
        thinner->needs_drain = TRUE;
    }
    return flow;
}

/* Decoding begins anew with the key frame at `time`, as after a seek. */
static void restart(NbThinner *thinner, GstClockTime time)
{
    while (thinner->held.length)
        skip(thinner, g_queue_pop_head(&thinner->held));
    if (thinner->needs_drain)
        thinner->output.drain(thinner->output.data);
    thinner->needs_drain = FALSE;
    thinner->restart_time = time;

    g_mutex_lock(&thinner->lock);
    thinner->next_number += thinner->n_untimed;
    thinner->n_untimed = 0;
    g_mutex_unlock(&thinner->lock);
}

static void note_key(NbThinner *thinner, GstClockTime time)
{
    thinner->restart_time = 0;
    if (thinner->held.length || thinner->rate.keyframes)
        restart(thinner, time);
    thinner->key_interval = time - thinner->key_time;
    if (!GST_CLOCK_TIME_IS_VALID(time) || time <= thinner->key_time)
        thinner->key_interval = GST_CLOCK_TIME_NONE;
    thinner->key_time = time;
}

static gboolean is_key_frame_near(const NbThinner *thinner, GstClockTime time)
{
    const double slot = GST_SECOND / thinner->rate.fps + (double)ASSUMED_DURATION / 2;

    return (double)thinner->key_interval <= slot &&
           (double)GST_CLOCK_DIFF(thinner->key_time, time) <= slot;
}

/* Packets come out of order, so several in a slot may seem to be its first. */
static gboolean may_be_first(NbThinner *thinner, GstBuffer *packet, NbPacketKind kind,
                             GstClockTime time)
{
    if (thinner->rate.fps == 0 || !GST_CLOCK_TIME_IS_VALID(time) ||
        !GST_CLOCK_TIME_IS_VALID(thinner->key_time))
        return TRUE;
    if (kind != NB_PACKET_KEY && is_key_frame_near(thinner, time))
        return FALSE;
    const gint64 slot = find_slot(thinner, time, packet);

    for (guint i = 0; i < MIN(thinner->n_recent, N_RECENT); i++) {
        if (thinner->recent[i] < time && find_slot(thinner, thinner->recent[i], packet) == slot)
            return FALSE;
    }
    thinner->recent[thinner->n_recent++ % N_RECENT] = time;
    return TRUE;
}

/* With no PTS, a frame's position is known only once it is decoded, so the packets that may be
 * shown before it are needed too. */
static gboolean is_needed(NbThinner *thinner, GstBuffer *packet, NbPacketKind kind,
                          GstClockTime time)
{
    if (kind == NB_PACKET_KEY)
        thinner->n_to_follow = 0;
    if (thinner->rate.keyframes && kind != NB_PACKET_KEY && kind != NB_PACKET_LINKED_KEY) {
        gst_buffer_add_reference_timestamp_meta(packet, thinner->unwanted, 0, GST_CLOCK_TIME_NONE);
    } else if (may_be_first(thinner, packet, kind, time)) {
        if (kind != NB_PACKET_KEY && !GST_BUFFER_PTS_IS_VALID(packet))
            thinner->n_to_follow = N_RECENT;
        return TRUE;
    }
    if (thinner->n_to_follow == 0)
        return FALSE;
    thinner->n_to_follow--;
    return TRUE;
}

GstFlowReturn nb_thinner_add_packet(NbThinner *thinner, GstBuffer *packet, NbPacketKind kind)
{
    const gboolean has_pts = GST_BUFFER_PTS_IS_VALID(packet);
    const GstClockTime time = has_pts ? GST_BUFFER_PTS(packet) : GST_BUFFER_DTS(packet);

    if (kind == NB_PACKET_KEY) {
        note_key(thinner, time);
    } else if (kind == NB_PACKET_CUT_OFF ||
               (time < thinner->restart_time && thinner->restart_time - time < GST_SECOND)) {
        skip(thinner, packet);
        return GST_FLOW_OK;
    }
    const gboolean needed = is_needed(thinner, packet, kind, time);

    /* With no PTS, the decoder deals the packets' times out to the frames, and needs them all. */
    if (!needed && kind == NB_PACKET_DISPOSABLE && has_pts)
        skip(thinner, packet);
    else
        g_queue_push_tail(&thinner->held, packet);
    return needed || thinner->held.length >= MAX_HELD_PACKETS ? nb_thinner_release(thinner)
                                                              : GST_FLOW_OK;
}

static guint64 take_number(NbThinner *thinner, GstClockTime pts)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&thinner->lock);

    for (guint i = thinner->skipped->len; i-- > 0;) {
        if (g_array_index(thinner->skipped, GstClockTime, i) < pts) {
            g_array_remove_index_fast(thinner->skipped, i);
            thinner->next_number++;
        }
    }
    return thinner->next_number++;
}

gboolean nb_thinner_add_frame(NbThinner *thinner, GstBuffer *frame, guint64 *number)
{
    const GstClockTime time =
        nb_frame_clock_tick(&thinner->clock, GST_BUFFER_PTS(frame), get_duration(frame));
    const gint64 last_slot = thinner->last_slot;

    *number = take_number(thinner, GST_BUFFER_PTS(frame));
    if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED) ||
        gst_buffer_get_reference_timestamp_meta(frame, thinner->unwanted))
        return FALSE;
    if (thinner->rate.fps == 0)
        return TRUE;
    thinner->last_slot = find_slot(thinner, time, frame);
    return thinner->last_slot != last_slot;
}
