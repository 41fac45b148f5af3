/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Some of a task's items, laid out for one round of launches. No OpenCL is called here. */
#pragma once

#include "engine/task.h"
#include "kernels/opencl/tables.h"

/* A sheet's stride is a multiple of this, which every group of score.cl divides. */
#define NB_CL_COLUMN_UNIT 64

/* The rows of one plane that the device needs. */
typedef struct NbClPiece {
    const guint8 *start;
    ptrdiff_t stride;
    gsize row_bytes;
    int first_row, n_rows;
    guint picture;
    int plane;
    /* Where it goes in the device's input. */
    gint64 to;
    ptrdiff_t to_stride;
} NbClPiece;

typedef struct NbClLayout {
    NbRange items;
    NbClParams params;
    GArray *pictures; /* NbClPicture */
    GArray *rows;     /* NbClRow */
    GArray *panels;   /* NbClPanel */
    GArray *pieces;   /* NbClPiece */
    gsize unpacked_bytes, map_bytes;
    int n_samples;
    /* The most that any picture or row has. */
    int most_quads, most_slots, most_block_pixels;
    int most_positions[NB_MAX_LAYERS + 1]; /* That any panel has, by map. */
} NbClLayout;

void nb_cl_layout_init(NbClLayout *layout);
void nb_cl_layout_clear(NbClLayout *layout);

/* Takes items from the front of `range`: at least one, and no more than fit the budgets. */
void nb_cl_layout_make(NbClLayout *layout, const NbTask *task, NbRange range, double most_work);

/* Once each piece has its `to`: points the pictures at them. */
void nb_cl_layout_place_pictures(NbClLayout *layout);

static inline gsize nb_cl_piece_size(const NbClPiece *piece, ptrdiff_t stride)
{
    return (gsize)(piece->n_rows - 1) * stride + piece->row_bytes;
}
