/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A network's geometry, and the formulas before and after its layers; see docs/features.md.
 *
 * A view is the picture as the network sees it. A map is what a layer makes of a view: bytes from 0
 * to 127, in groups of 16 channels for each position. The first map is the view's own pixels. */
#pragma once

#include "kernels/formulas/geometry.h"

#define NB_GROUP 16
#define NB_MAX_ACTIVATION 127
/* A position of the first map is this many pixels each way: one group of luma, half of chroma. */
#define NB_INPUT_SIDE 4
#define NB_INPUT_CHANNELS 24
#define NB_INPUT_GROUPS 2

/* A convolution that repeats the map's edge, and then
 *     clamp(round((sum + bias) * scale) + shortcut, 0, 127)
 * in single precision, with ties to even. The shortcut is the input at the same place, or 0. */
typedef struct NbLayer {
    int window, stride, has_shortcut; /* The window is the side of its kernel. */
    int n_inputs, n_outputs;          /* In groups. */
    /* In bytes, in the network's packed numbers. The weights lie as
     * [output group][kernel row][input group][kernel column][four inputs][output][input]. */
    int biases_at, scales_at, weights_at;
} NbLayer;

/* How a map lies under the last one, whose positions are called cells. */
typedef struct NbMapShape {
    int n_groups;
    int side;     /* Of a position, in pixels of the view. */
    int per_cell; /* Positions, each way. */
    int reach;    /* How many more a cell depends on, at each side. */
} NbMapShape;

/* One direction of a view. Pixels past the picture's `first` and `last` repeat those. */
typedef struct NbAxis {
    int first, last;
    int step; /* From one pixel of the view to the next, in NB_STEP_ONEths of the picture's. */
    int size; /* A multiple of 16. */
} NbAxis;

#define NB_STEP_ONE (1 << 16)

typedef struct NbView {
    NbAxis across, down;
} NbView;

/* The positions of a map that these cells depend on. */
NB_INLINE NbRect nb_map_rect(const NbView *view, NbMapShape shape, NbRect cells)
{
    const int left = nb_max(cells.x * shape.per_cell - shape.reach, 0);
    const int top = nb_max(cells.y * shape.per_cell - shape.reach, 0);
    const int right = (cells.x + cells.width) * shape.per_cell + shape.reach;
    const int bottom = (cells.y + cells.height) * shape.per_cell + shape.reach;
    const NbRect rect = {left, top, nb_min(right, view->across.size / shape.side) - left,
                         nb_min(bottom, view->down.size / shape.side) - top};

    return rect;
}

NB_INLINE int nb_clamp(int value, int low, int high)
{
    return nb_min(nb_max(value, low), high);
}

/* A mean over a stretch of pixels or cells, each weighed by how much of it is covered. The stretch
 * is at least one long, so that a shorter one interpolates. */
typedef struct NbTaps {
    int start, length; /* In 256ths. */
    int first, last;
} NbTaps;

/* What the weights of one direction add up to. */
#define NB_PIXEL_WEIGHTS 256
#define NB_CELL_WEIGHTS 4096

NB_INLINE NbTaps nb_taps(int middle, int length, int first, int last)
{
    NbTaps taps;

    taps.length = nb_max(length, 256);
    taps.start = middle - taps.length / 2;
    taps.first = nb_clamp(taps.start >> 8, first, last);
    taps.last = nb_clamp((taps.start + taps.length - 1) >> 8, first, last);
    return taps;
}

NB_INLINE int nb_weight_before(NbTaps taps, int index, int total)
{
    if (index <= taps.first || index > taps.last)
        return index <= taps.first ? 0 : total;
    return ((index * 256 - taps.start) * total + taps.length / 2) / taps.length;
}

NB_INLINE int nb_tap_weight(NbTaps taps, int index, int total)
{
    return nb_weight_before(taps, index + 1, total) - nb_weight_before(taps, index, total);
}

/* The samples of a plane that make one of the view's. Chroma counts in its own samples. */
NB_INLINE NbTaps nb_pixel_taps(NbAxis axis, int plane, int index)
{
    const int shift = plane > 0 ? 1 : 0, first = axis.first >> shift;

    return nb_taps(first * 256 + (int)((2 * index + 1) * (nb_long)axis.step >> 9), axis.step >> 8,
                   first, axis.last >> shift);
}

NB_INLINE int nb_round_pixel(int weighted_sum)
{
    return (weighted_sum + (1 << 15)) >> 16;
}

/* The cells of `side` pixels that make the features of a sample, which is given in the picture. */
NB_INLINE NbTaps nb_cell_taps(NbAxis axis, int side, int origin, int length)
{
    const nb_long cell = (nb_long)axis.step * side;
    const int start = (int)(((nb_long)(origin - axis.first) << 24) / cell);
    const int covered = (int)(((nb_long)length << 24) / cell);

    return nb_taps(start + covered / 2, covered, 0, axis.size / side - 1);
}

/* A feature is the root of 1 + this times the weighted sum of a channel's cells. */
#define NB_PER_CELL_WEIGHTS (1.0f / (NB_CELL_WEIGHTS * NB_CELL_WEIGHTS))

/* An NbCorrection in 4096ths. */
typedef struct NbInputColour {
    int black;
    int matrix[3][3];
} NbInputColour;

/* What chroma, less 128, adds to a component of full-range BT.601. */
NB_INLINE int nb_from_chroma(const NbInputColour *colour, int component, int cb, int cr)
{
    return colour->matrix[component][1] * cb + colour->matrix[component][2] * cr + 2048;
}

NB_INLINE int nb_full_luma(const NbInputColour *colour, int luma, int from_chroma)
{
    return nb_clamp((colour->matrix[0][0] * (luma - colour->black) + from_chroma) >> 12, 0, 255);
}

/* Close to a logarithm: dim light is then an offset, which filters ignore more easily than a
 * factor. */
NB_INLINE int nb_luma_input(int y)
{
    /* In 16 bits, of which a vector holds twice as many. */
    const short dark = (short)(y * 5 >> 2), middle = (short)((y * 5 >> 3) + 21);
    const short bright = (short)((y * 9 >> 5) + 56), lower = (short)(dark < middle ? dark : middle);

    return lower < bright ? lower : bright;
}

/* Weak colours keep all their steps. */
NB_INLINE int nb_chroma_input(int from_chroma)
{
    const int c = nb_clamp(from_chroma >> 12, -128, 127);

    return 64 + ((c + 3 * nb_clamp(c, -42, 42)) >> 2);
}
