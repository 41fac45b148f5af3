/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The project's own events. All go downstream, in order with the frames, and are sticky. The tool
 * uses this too: link with video_dep. */
#pragma once

#include "model/model.h"

#include <gst/gst.h>

/* Gives the next nbclassify downstream a model for the frames that follow, in place of its `model`
 * property; that element keeps the event to itself. The event takes its own reference.
 *
 * NULL says that nothing is taught yet: nbclassify then uses its property, and without one passes
 * frames on with no result instead of failing. So nbteach sends one event before its first frame.
 */
GstEvent *nb_model_event_new(NbModel *model);

/* Whether this is such an event. If so, `model` becomes a new reference, or NULL. */
gboolean nb_model_event_parse(GstEvent *event, NbModel **model);

/* Says that the frames that follow come from another input. nbclassify numbers them from
 * `first_frame` and forgets the earlier ones; nbexport writes `source` in their records, in place
 * of its `source` property. For a pipeline with one input, that property is enough. */
GstEvent *nb_source_event_new(const char *source, guint64 first_frame);

/* Whether this is such an event. `source` is borrowed from it. Either may be NULL. */
gboolean nb_source_event_parse(GstEvent *event, const char **source, guint64 *first_frame);

/* Says that frames of the same input were left out, so that the next one has this number. Nothing
 * is forgotten. This one alone is not sticky. */
GstEvent *nb_skip_event_new(guint64 next_frame);
gboolean nb_skip_event_parse(GstEvent *event, guint64 *next_frame);
