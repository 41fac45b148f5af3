/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalytics metadata: objects in, and results out. Classification needs GStreamer 1.24 and
 * segmentation 1.26; before those, nothing is read or written. */
#pragma once

#include "kernels/picture.h"
#include "meta/result.h"

/* Gives the buffer's detected objects one by one; `state` starts as NULL. */
gboolean nb_analytics_next_object(GstBuffer *buffer, gpointer *state, GQuark *type, NbRect *rect);

/* Adds the result to a writable buffer: the frame's label; each region as an object with its label;
 * and for each grid of tiles, one mask of label + 1 in which 0 is no class. */
void nb_analytics_attach(GstBuffer *buffer, GstNbResult *result);
