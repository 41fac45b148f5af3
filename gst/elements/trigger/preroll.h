/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a branch that may get no frames from holding up the rest of its pipeline. */
#pragma once

#include <gst/gst.h>

/* Sets async=false on the sinks downstream of `element` (async-handling on a bin such as
 * splitmuxsink), if the pipeline has other sinks too.
 * Encoders and muxers hold gap events back, so such a sink may never preroll, and the others would
 * wait for it. Call it on the way to READY: sinks go to PAUSED before the elements that feed them.
 */
void nb_release_sinks_after(GstElement *element);
