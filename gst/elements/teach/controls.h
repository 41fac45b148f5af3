/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the mouse and the keys mean while teaching, and the state that they change. */
#pragma once

#include "elements/marks.h"

/* What is left for the element to do. */
typedef enum NbTeachAction {
    NB_TEACH_NONE, /* The event is not for teaching. */
    NB_TEACH_REDRAW,
    NB_TEACH_ADD, /* The chosen class, on the last drag. */
    NB_TEACH_UNDO,
    NB_TEACH_SAVE,
    NB_TEACH_QUIT,
} NbTeachAction;

/* Start from zero. Not thread-safe. */
typedef struct NbControls {
    GStrv classes;  /* In the order of their keys. */
    gboolean named; /* Otherwise a number key makes up the classes that it needs. */
    guint chosen;
    gboolean paused, hide_help, dragging;
    int anchor[2], pointer[2];
} NbControls;

/* Starts over with the `classes` that a user has just set, less any that are there twice. */
void nb_controls_adopt_classes(NbControls *controls);

/* The class's index; it is added if new. -1 if that would be past the limit. */
int nb_controls_find_class(NbControls *controls, const char *name);

/* `width` and `height` are those of the frame that the event's coordinates are on. */
NbTeachAction nb_controls_handle(NbControls *controls, GstEvent *event, int width, int height);

/* Of the last drag, or the one under way. */
NbRect nb_controls_get_drag(const NbControls *controls);

/* Fills in all but the frame's size, the examples and the status. */
void nb_controls_describe(const NbControls *controls, NbTeachMarks *marks);
