/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host tells the measuring kernels about a batch of strips. Both sides compile this. */
#pragma once

#include "kernels/formulas/network.h"
#include "kernels/formulas/sums.h"
#include "kernels/formulas/unpack.h"

/* Work items to a group, in every measuring kernel. */
#define NB_CL_GROUP 64

/* The rows of a picture that the device holds. Offsets are those that row 0 would have. */
typedef struct NbClPicture {
    nb_long at[3], strides[3];                   /* By component, in the input. */
    nb_long luma_at, chroma_at, unpacked_stride; /* As NV12; the stride is 0 if read in place. */
    NbPacking packing;
    NbCorrection colour;
    int width, height;
    int top, bottom;
} NbClPicture;

typedef struct NbClRow {
    NbStrip strip;
    int picture;
    int first_slot;
    int first_column; /* Of the sheet; -1 for a row that is only another's margin. */
    int panel;
} NbClRow;

/* A map holds all that the cells depend on, as [group][row][position][channel]. */
typedef struct NbClPanel {
    NbView view;
    NbRect cells;
    NbInputColour colour;
    int picture;
    int at; /* Of its maps in either of the two buffers, in groups. */
} NbClPanel;

/* In `convolve`, a work item makes half a group at this many positions. */
#define NB_CL_POSITIONS 4

/* What one launch of a network's kernels does. */
typedef struct NbClStep {
    NbLayer layer;
    NbMapShape in, out;
    int first_feature;
} NbClStep;

typedef struct NbClParams {
    NbMeasuring recipe;

    int rows_at;     /* In bytes from the start of the table, where the pictures are. */
    int panels_at;   /* Likewise. */
    int n_slots;     /* The stride of the sums. */
    int n_columns;   /* The stride of the sheet. */
    int feature_row; /* Of the sheet. */
    int lanes;       /* Work items to a block in this launch: a power of two. */
} NbClParams;
