/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that has words on it: the legend, tags on regions, and the bar of help. */
#pragma once

#include "elements/overlay/sprites.h"

/* Where panels are drawn. */
typedef struct NbPage {
    NbCanvas *canvas;
    NbSprites *sprites;
    NbRect view;
    int em; /* The size of text, which all other sizes follow. */
} NbPage;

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

/* The size of text that suits a picture. */
int nb_page_em(NbRect view);

/* At the top left. Where not all rows fit, those with the least share are left out, and removed
 * from `rows`. A picture that is too small gets no legend. */
void nb_draw_legend(const NbPage *page, NbLegendRow *rows, guint n_rows);

/* Words on a colour, standing on the point or as near as the view allows. */
void nb_draw_tag(const NbPage *page, int x, int y, const char *text, guint32 rgb);

/* At the bottom: a line of status, and under it the hints, on as many lines as they need. */
void nb_draw_help(const NbPage *page, const char *status, const NbHint *hints, guint n_hints);
