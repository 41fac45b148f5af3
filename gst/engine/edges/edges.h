/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the labels of tiles follow the edges of their picture. */
#pragma once

#include "kernels/picture.h"

#include <glib.h>

/* A byte for each pixel of a picture. */
typedef struct NbByteMap {
    guint8 *bytes;
    ptrdiff_t stride;
    int width, height;
} NbByteMap;

/* What the classifier made of a place. `kind` is any number under NB_MAX_KINDS. */
#define NB_MAX_KINDS 256

typedef struct NbGuess {
    int kind;
    float certainty; /* From 0, for a place that was not examined, to 1. */
} NbGuess;

typedef struct NbEdgesShape {
    int width, height; /* Of the pictures. */
    /* The guesses lie in a grid from the top left that covers the picture. */
    int columns, rows;
    float across, down; /* Pixels from one to the next. */
} NbEdgesShape;

/* For one stream. One thread at a time. */
typedef struct NbEdges NbEdges;

/* 0 threads follows nb_cpu_count(). */
NB_API NbEdges *nb_edges_new(const NbEdgesShape *shape, guint n_threads);
NB_API void nb_edges_free(NbEdges *edges);

/* Reads a picture and guesses[row][column], and keeps neither. Where the picture has not changed,
 * the new guesses have the weight `rate` and earlier ones the rest; 1 starts afresh. */
NB_API void nb_edges_look(NbEdges *edges, const NbPicture *picture, const NbGuess *guesses,
                          float rate);

/* After that, these fill a map of the picture's size from values[kind]. The first gives each pixel
 * the value of its likeliest kind. The second takes values of 0 and 255, and blends them at edges.
 */
NB_API void nb_edges_paint(NbEdges *edges, const guint8 *values, const NbByteMap *map);
NB_API void nb_edges_matte(NbEdges *edges, const guint8 *values, const NbByteMap *map);
