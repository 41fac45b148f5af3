/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes frames through nbclassify and on to every output of `run`. */
#pragma once

#include "tool/run/run.h"

#include <gst/gst.h>

typedef struct NbRunner NbRunner;

/* Borrows the settings. Loads the model and the zones, and starts the devices that were named. */
NbRunner *nb_runner_new(const NbRunSettings *settings, GError **error);

/* The frames that follow are of settings->inputs[input], numbered from 0. */
gboolean nb_runner_begin(NbRunner *runner, guint input, gboolean live, GError **error);

/* The input goes on with this frame after a gap, so nothing is carried over from before. */
void nb_runner_resume(NbRunner *runner, guint input, guint64 frame);

/* A live source has gone off. */
void nb_runner_lose(NbRunner *runner);

/* Frames were left out before this one; nothing else changes. */
void nb_runner_skip(NbRunner *runner, guint64 frame);

/* For those who decode to add to; it goes into --stats. */
NbDecodingStats *nb_runner_get_decoding(NbRunner *runner);

/* Takes the buffer, whose PTS is stream time. After a failure the runner can only be closed. */
gboolean nb_runner_add(NbRunner *runner, GstCaps *caps, GstBuffer *buffer, GError **error);

/* Completes every output, and frees. `error` may be NULL. */
gboolean nb_runner_close(NbRunner *runner, GError **error);
