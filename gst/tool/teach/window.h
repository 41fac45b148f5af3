/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The window in which one teaches: nbteach, nbclassify and nboverlay before a video sink. */
#pragma once

#include <gst/gst.h>

typedef struct NbWindow {
    GstElement *pipeline;
    GstElement *source, *teach, *classify, *overlay, *sink; /* The pipeline's. */
    GstClockTime position;
    GError *failure; /* The pipeline's. */
    gboolean closed;
    gboolean changed; /* At some time there was something to save. */
} NbWindow;

/* Makes the elements, so that their properties can be set. Clear it even after a failure. */
gboolean nb_window_init(NbWindow *window, GError **error);
void nb_window_clear(NbWindow *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbWindow, nb_window_clear)

/* Shows the NbMedia over and over, until the user quits, closes the window or interrupts; then
 * stops the pipeline. */
gboolean nb_window_run(NbWindow *window, const GPtrArray *inputs, GError **error);

/* Has nbteach save what is unsaved, also once the pipeline has stopped. */
gboolean nb_window_save(NbWindow *window, GError **error);
