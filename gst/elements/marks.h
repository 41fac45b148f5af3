/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nbteach wants on the picture. It sits before the classifier and must leave the pixels
 * alone, so it attaches this for nboverlay to draw. */
#pragma once

#include "kernels/picture.h"

#include <gst/gst.h>

/* More outlines than this would hide the picture. */
#define NB_MAX_TEACH_MARKS 48

typedef struct NbTeachMark {
    NbRect rect;
    guint label;
} NbTeachMark;

/* A GLib atomic rc box; once attached it never changes. It owns what it points to. */
typedef struct NbTeachMarks {
    int width, height; /* Of the visible frame that the rectangles are on. */
    GStrv classes;     /* In the order of their keys. */
    guint chosen;      /* The class that the next drag teaches. */
    NbTeachMark examples[NB_MAX_TEACH_MARKS];
    guint n_examples;
    NbRect drag; /* Empty unless the button is down. */
    char *status;
    gboolean paused, help;
} NbTeachMarks;

void nb_marks_unref(NbTeachMarks *marks);

/* The buffer must be writable, and takes its own reference. */
void nb_buffer_add_marks(GstBuffer *buffer, NbTeachMarks *marks);

/* Borrowed from the buffer; NULL if it has none. */
const NbTeachMarks *nb_buffer_get_marks(GstBuffer *buffer);
