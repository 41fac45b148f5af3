/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `run --emit events`: a record for each stretch of a state, of the frame or of each zone. */
#pragma once

#include "tool/run/pictures.h"
#include "tool/run/records.h"

typedef struct NbEvents NbEvents;

/* Adds the options that only events have. */
void nb_event_options_add(NbEventOptions *options, GOptionContext *context);

/* Once the options are parsed: converts their values, and refuses those that would do nothing. */
gboolean nb_event_options_check(NbEventOptions *options, const NbProperties *properties,
                                GError **error);

/* Borrows all. */
NbEvents *nb_events_new(const NbRunSettings *settings, gboolean csv, NbRecords *records,
                        NbPictures *pictures);

/* Ends the stretches of the last input. `source` is borrowed. */
void nb_events_begin(NbEvents *events, const char *source, gboolean live);

/* Takes in a frame that has passed nbclassify. Also reports a failure of the calls around it. */
gboolean nb_events_add(NbEvents *events, GstCaps *caps, GstBuffer *buffer, GError **error);

/* The camera is off, so nothing is known from its last frame on. */
void nb_events_lose(NbEvents *events);

/* Ends the stretches, and frees. `error` may be NULL. */
gboolean nb_events_close(NbEvents *events, GError **error);
