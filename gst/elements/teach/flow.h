/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How frames and models go through nbteach, and how it holds a frame still. */
#pragma once

#include "elements/teach/session.h"

/* All but `delay` and the pads belong to the streaming thread. */
typedef struct NbFlow {
    GstElement *element;
    NbSession *session;
    GstPad *sink, *src;

    GstVideoInfo info;
    GstSegment segment;
    GstEvent *source; /* The last one that named the input, or NULL. */
    guint64 next_frame;
    gboolean has_sought;
    guint sent_serial;
    GstClockTime delay; /* How long the stream has been paused; under the object lock. */
} NbFlow;

/* Gives the element its pads, from its templates. All three must last as long as the element. */
void nb_flow_init(NbFlow *flow, GstElement *element, NbSession *session);

/* Before each start, and after each stop. */
void nb_flow_reset(NbFlow *flow);

/* Posts the message `nbteach` for a key or an action that has succeeded. */
void nb_flow_announce(NbFlow *flow, const char *action);

/* Posts a warning, unless `error` is NULL. */
void nb_flow_warn(NbFlow *flow, const GError *error);
