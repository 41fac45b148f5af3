/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composes the overlay: tiles, regions, nbteach's marks and the legend. */
#pragma once

#include "elements/marks.h"
#include "elements/overlay/colours.h"

/* For frames of one format and size. One thread at a time. */
typedef struct NbPainter NbPainter;

NbPainter *nb_painter_new(const GstVideoInfo *info, guint n_threads);
void nb_painter_free(NbPainter *painter);

/* Draws on `view`, the visible part of a frame that is mapped for writing. One of `result` and
 * `marks` may be NULL. */
void nb_painter_draw(NbPainter *painter, GstVideoFrame *frame, NbRect view, GstNbResult *result,
                     const NbTeachMarks *marks, const NbOverlayStyle *style);
