/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements that are driven like a function: a buffer goes in, and what it caused comes out on the
 * same thread. So one set of elements serves thousands of inputs, and each error has its frame. */
#pragma once

#include <gst/gst.h>

typedef struct NbStage NbStage;

/* `description` is a constant launch line; set users' text through nb_stage_get(). */
NbStage *nb_stage_new(const char *description, GError **error);
void nb_stage_free(NbStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbStage, nb_stage_free)

/* The element of this name, borrowed. */
GObject *nb_stage_get(NbStage *stage, const char *name);

gboolean nb_stage_start(NbStage *stage, GError **error);

/* Takes a serialized event, which goes ahead of the next buffer. */
void nb_stage_send(NbStage *stage, GstEvent *event);

/* Takes the buffer, whose PTS is stream time. The elements' warnings are printed. */
gboolean nb_stage_push(NbStage *stage, GstCaps *caps, GstBuffer *buffer, GError **error);

/* The caller's next buffer that came out, or NULL. */
GstBuffer *nb_stage_pop(NbStage *stage);

/* For a stage that ends in a sink: ends the stream, and waits until the sink has it all. */
gboolean nb_stage_drain(NbStage *stage, GError **error);
