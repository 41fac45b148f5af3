/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Masks: a label for every pixel. */
#pragma once

#include "kernels/picture.h"
#include "tool/sources/classes.h"

typedef struct NbMask {
    int width, height;
    guint8 *labels;                 /* [y][x]: an index into NbClasses.names, or NB_UNLABELLED. */
    guint8 thin[NB_UNLABELLED + 1]; /* [label] */
} NbMask;

/* The caller frees the copy's labels. They stay NULL if there are none. */
static inline NbMask nb_mask_copy(NbMask mask)
{
    mask.labels = g_memdup2(mask.labels, (gsize)mask.width * mask.height);
    return mask;
}

/* A mark is what a pixel says: a grey value, or one of these. */
#define NB_MARK_INDEX (1U << 24)  /* With a palette's index, which is a value and no colour. */
#define NB_MARK_COLOUR (1U << 25) /* With 0xRRGGBB. */
#define NB_MARK_CLEAR (1U << 26)

/* The line that explains a mark; NULL if none does. The other two try only one way. */
const NbClassLine *nb_mask_line(const NbClasses *classes, guint32 mark);
const NbClassLine *nb_mask_line_of_value(const NbClasses *classes, guint32 mark);
const NbClassLine *nb_mask_line_of_colour(const NbClasses *classes, guint32 mark);

typedef void NbMarkFunc(guint32 mark, gsize n_pixels, gpointer data);

/* Calls `func` for each run of equal pixels; never, if the file cannot be read. */
void nb_mask_scan(const char *path, const NbClasses *classes, NbMarkFunc *func, gpointer data);

/* Reads a grey, palette or colour picture, upright. Errors name the file. */
gboolean nb_mask_read(const char *path, const NbClasses *classes, NbMask *mask, GError **error);

/* The most frequent label in `rect`, or the first in a tie. NB_UNLABELLED if less than a fifth is
 * labelled. A thin class wins with enough pixels for a line across `rect`, or with a tenth of it.
 */
guint8 nb_mask_label(const NbMask *mask, NbRect rect);

/* Adds the pixels in `rect` to counts[label]. */
void nb_mask_count(const NbMask *mask, NbRect rect, guint counts[NB_UNLABELLED + 1]);

/* Whether any pixel has another class than `label`, and the bounds of those that have. */
gboolean nb_mask_find_others(const NbMask *mask, guint label, NbRect *bounds);
