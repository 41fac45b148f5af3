/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which colour each tile gets, and what the colours stand for. */
#pragma once

#include "base/error.h"
#include "elements/overlay/canvas.h"
#include "meta/result.h"

typedef enum NbShow {
    NB_SHOW_CLASSES,
    NB_SHOW_CONFIDENCE,
    NB_SHOW_DEVICES,
    NB_SHOW_ANOMALY,
} NbShow;

typedef struct NbOverlayStyle {
    NbShow show;
    double opacity;
    gboolean legend, edges;
    GStrv classes; /* NULL: all. */
    GStrv picks;   /* See video/palette.h. */
} NbOverlayStyle;

/* The entry of a tile that gets no colour. */
#define NB_NO_ENTRY (NB_MAX_CLASSES + 1)

#define NB_UNKNOWN_RGB 0xffffff

typedef struct NbColourEntry {
    const char *name;
    guint32 rgb;
    double share;    /* Of the examined area. */
    gboolean listed; /* In the legend. */
    gboolean hollow; /* Its tiles are left as they are. */
    NbInk fill, border;
} NbColourEntry;

/* Start from zero. It borrows from the result that it was last made for. */
typedef struct NbColourTable {
    NbShow show;
    guint n_entries;
    NbColourEntry entries[NB_NO_ENTRY];

    /* [1 + label]: unknown first */
    gboolean chosen[1 + NB_MAX_CLASSES];
    guint32 label_rgbs[1 + NB_MAX_CLASSES];

    /* The classes that colours were last chosen for, which takes too long for every frame. */
    GStrv palette_classes, palette_picks;
    guint32 palette[NB_MAX_CLASSES];
} NbColourTable;

void nb_colours_clear(NbColourTable *colours);

/* Gives these classes their colours in `palette`. On a grey canvas those with no pick are shades.
 */
void nb_colours_set_palette(NbColourTable *colours, const char *const *classes, char **picks,
                            gboolean grey);

/* Fills the table for a frame's result. Classes that the palette lacks are drawn as unknown is. */
void nb_colours_fill(NbColourTable *colours, const NbCanvas *canvas, GstNbResult *result,
                     const NbOverlayStyle *style);

/* Fills entries[tile] for a frame or a region. */
void nb_colours_look_up(const NbColourTable *colours, const GstNbResult *part, guint16 *entries);
