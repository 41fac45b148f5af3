/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Elements that are driven like a function: a buffer goes in, and what it caused comes out on the
 * same thread. So one set of elements serves thousands of inputs, and each error has its frame. */
#pragma once

#include <gst/gst.h>

typedef struct NbHarness NbHarness;

/* `description` is a constant launch line; set users' text through nb_harness_get(). */
NbHarness *nb_harness_new(const char *description, GError **error);
void nb_harness_free(NbHarness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbHarness, nb_harness_free)

/* The element of this name, borrowed. */
GObject *nb_harness_get(NbHarness *harness, const char *name);

/* Warnings are otherwise printed. */
void nb_harness_fail_on_warnings(NbHarness *harness);

gboolean nb_harness_start(NbHarness *harness, GError **error);

/* Takes a serialized event, which goes ahead of the next buffer. */
void nb_harness_send(NbHarness *harness, GstEvent *event);

/* Takes the buffer, whose PTS is stream time. */
gboolean nb_harness_push(NbHarness *harness, GstCaps *caps, GstBuffer *buffer, GError **error);

/* The steps of a push, for timing the one between them: gst_pad_push() on this borrowed pad. */
void nb_harness_set_caps(NbHarness *harness, GstCaps *caps);
GstPad *nb_harness_get_pad(NbHarness *harness);
gboolean nb_harness_check(NbHarness *harness, GstFlowReturn flow, GError **error);

/* The next buffer that came out, and the latest caps. Each is the caller's, or NULL. */
GstBuffer *nb_harness_pop(NbHarness *harness);
GstCaps *nb_harness_get_output_caps(NbHarness *harness);

/* Ends the stream, so that all that was held back comes out; or waits until a sink has it. */
gboolean nb_harness_drain(NbHarness *harness, GError **error);
