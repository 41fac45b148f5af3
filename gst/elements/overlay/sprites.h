/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text and rounded boxes, rendered once and kept for the frames that follow. */
#pragma once

#include "elements/overlay/canvas.h"

typedef struct NbSprites NbSprites;

typedef struct NbTextStyle {
    int size;      /* Of the font, in pixels. */
    int max_width; /* Longer text ends in an ellipsis. */
    NbArgb colour;
    gboolean bold;
} NbTextStyle;

/* Borrows the canvas. One thread at a time. */
NbSprites *nb_sprites_new(const NbCanvas *canvas);
void nb_sprites_free(NbSprites *sprites);

/* Bounds the memory. The sprites below are valid until this is next called. */
void nb_sprites_trim(NbSprites *sprites);

/* The height of every text of this size. */
int nb_text_height(int size);

/* One line, in any script; never read as markup. */
const NbSprite *nb_sprites_text(NbSprites *sprites, const char *text, NbTextStyle style);

/* Sizes round up to even. With a `line` of 0 the box is filled. */
const NbSprite *nb_sprites_box(NbSprites *sprites, int width, int height, int radius, int line,
                               NbArgb colour);
