/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture in square cells, and values of those cells spread over its pixels by their colours. */
#pragma once

#include "kernels/kernels.h"

#include <glib.h>

/* For pictures of one size. Arrays of cells are [row][column]. */
typedef struct NbGuide {
    int width, height;
    int side, columns, rows; /* Of cells. */
    NbCellRow cells;         /* All rows. */
    guint n_threads, n_cores;

    /* The picture as NV12, filled up to whole cells. */
    guint8 *luma, *chroma;
    gint16 *fits; /* [row][term][1 + column], with the outer columns repeated. */
} NbGuide;

NbGuide *nb_guide_new(int width, int height, guint n_threads);
void nb_guide_free(NbGuide *guide);

/* Copies the picture. Cells that have hardly changed move only `least_rate` of the way to it. */
void nb_guide_look(NbGuide *guide, const NbPicture *picture, float least_rate);

/* Shares `n` rows of cells out over the threads. `cost` is a rough time for a cell, in nanoseconds.
 */
typedef void NbRowsFunc(const NbGuide *guide, int first, int n, gconstpointer data);
void nb_guide_for_rows(const NbGuide *guide, int n, double cost, NbRowsFunc *func,
                       gconstpointer data);

/* Gives a byte for each pixel, from values[cell] between 0 and 1. A `gain` over 1 moves bytes away
 * from the middle. `take` gets each row once, on any thread. */
typedef void NbTakeRowFunc(int y, const guint8 *bytes, int width, gconstpointer data);
void nb_guide_spread(const NbGuide *guide, const float *values, float gain, NbTakeRowFunc *take,
                     gconstpointer data);
