/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables by which a picture is turned into a network's first map. */
#include "kernels/network.h"

NbInputColour nb_input_colour(const NbPicture *picture)
{
    const NbCorrection correction = nb_picture_correction(picture);
    NbInputColour colour = {.black = (int)correction.zero[0]};

    for (int i = 0; i < 9; i++)
        colour.matrix[i / 3][i % 3] = (int)(correction.matrix[i / 3][i % 3] * 4096);
    return colour;
}

static int count_taps(NbAxis axis)
{
    const int n = nb_ceil_div(axis.step, NB_STEP_ONE) + 1;

    return n <= 3 ? n : nb_ceil_div(n, NB_TAP_UNIT) * NB_TAP_UNIT;
}

size_t nb_look_size(const NbView *view, int n)
{
    const size_t n_taps = count_taps(view->across), n_pixels = (size_t)n * NB_INPUT_SIDE * 3 / 2;
    const size_t n_sums = view->across.last - view->across.first + n_taps;

    return n_pixels * sizeof(int) + (n_pixels * n_taps + n_sums) * sizeof(uint16_t);
}

void nb_look_init(NbLook *look, const NbPicture *picture, const NbView *view, int x, int n,
                  void *memory)
{
    const int n_taps = count_taps(view->across);
    int *starts = memory;
    uint16_t *weights = (uint16_t *)(starts + n * NB_INPUT_SIDE * 3 / 2);

    look->view = *view;
    look->colour = nb_input_colour(picture);
    for (int plane = 0; plane < 2; plane++) {
        const int side = NB_INPUT_SIDE >> plane;

        look->columns[plane] = (NbColumns){x * side, n_taps, starts, weights};
        for (int pixel = x * side; pixel < (x + n) * side; pixel++) {
            const NbTaps taps = nb_pixel_taps(view->across, plane, pixel);

            *starts++ = taps.first;
            for (int i = 0; i < n_taps; i++)
                *weights++ = nb_tap_weight(taps, taps.first + i, NB_PIXEL_WEIGHTS);
        }
    }
    look->sums = weights;
}
