/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that has words on it: the legend, tags on regions, and the bar of help. */
#pragma once

#include "elements/overlay/canvas.h"

/* One thread at a time. */
typedef struct NbPanels NbPanels;

typedef struct NbLegendRow {
    const char *name;
    guint32 rgb;
    double share;    /* Negative: none to show. */
    char digit;      /* The key that picks it, or 0. */
    gboolean hollow; /* It has no colour on the map. */
    gboolean chosen;
} NbLegendRow;

typedef struct NbHint {
    const char *keys, *action;
} NbHint;

/* Borrows the canvas. */
NbPanels *nb_panels_new(NbCanvas *canvas);
void nb_panels_free(NbPanels *panels);

/* Starts a frame, and returns the size of text that suits it, which all other sizes follow. */
int nb_panels_begin(NbPanels *panels, NbRect view);

/* At the top left. Where not all rows fit, those with the least share are left out, and removed
 * from `rows`. A picture that is too small gets no legend. */
void nb_draw_legend(NbPanels *panels, NbLegendRow *rows, guint n_rows);

/* Words on a colour, standing on the point or as near as the view allows. */
void nb_draw_tag(NbPanels *panels, int x, int y, const char *text, guint32 rgb);

/* At the bottom: a line of status, and under it the hints, on as many lines as they need. */
void nb_draw_help(NbPanels *panels, const char *status, const NbHint *hints, guint n_hints);
