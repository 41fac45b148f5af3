/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The key of a map: which colour each tile gets, and what the colours stand for. */
#pragma once

#include "base/error.h"
#include "elements/overlay/canvas.h"
#include "meta/result.h"

typedef enum NbShow {
    NB_SHOW_CLASSES,
    NB_SHOW_CONFIDENCE,
    NB_SHOW_DEVICES,
} NbShow;

typedef struct NbOverlayStyle {
    NbShow show;
    double opacity;
    gboolean legend;
    GStrv classes; /* NULL: all. */
} NbOverlayStyle;

/* The entry of a tile that gets no colour. */
#define NB_NO_ENTRY (NB_MAX_CLASSES + 1)

#define NB_UNKNOWN_RGB 0xffffff

typedef struct NbKeyEntry {
    const char *name;
    guint32 rgb;
    double share;    /* Of the examined area. */
    gboolean listed; /* In the legend. */
    gboolean hollow; /* Its tiles are left as they are. */
    NbInk fill, border;
} NbKeyEntry;

/* Start from zero. It borrows from the result that it was last made for. */
typedef struct NbKey {
    NbShow show;
    guint n_entries;
    NbKeyEntry entries[NB_NO_ENTRY];

    /* [1 + label]: unknown first */
    gboolean chosen[1 + NB_MAX_CLASSES];
    guint32 label_rgbs[1 + NB_MAX_CLASSES];

    /* The classes that colours were last chosen for, which takes too long for every frame. */
    GStrv palette_classes;
    guint32 palette[NB_MAX_CLASSES];
} NbKey;

void nb_key_clear(NbKey *key);

/* Gives these classes their colours in `palette`. On a grey canvas they are shades. */
void nb_key_set_palette(NbKey *key, const char *const *classes, gboolean grey);

/* Makes the key for a frame's result. Classes that the palette lacks are drawn as unknown is. */
void nb_key_make(NbKey *key, const NbCanvas *canvas, GstNbResult *result,
                 const NbOverlayStyle *style);

/* Fills entries[tile] for a frame or a region. */
void nb_key_look_up(const NbKey *key, const GstNbResult *part, guint16 *entries);
