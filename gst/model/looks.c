/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a picture's look from a few probes, and compares it with those that were taught. */
#include "model/looks.h"

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

/* A Fibonacci lattice, which covers a picture evenly and follows no row or column of it. */
#define N_PROBES 55
#define LATTICE 34
/* A probe is two rows of this many pixels, which even out a sensor's noise. */
#define PROBE_WIDTH 8

#define STEPS_AN_OCTAVE 6
/* In grey levels. Differences well under these count for little. */
#define BRIGHTNESS_FLOOR 8
#define CONTRAST_FLOOR 3
#define COLOUR_FLOOR 3
/* In steps: how far a picture may lie from one that was taught. */
#define BRIGHTNESS_SLACK 3
#define CONTRAST_SLACK 7
#define COLOUR_SLACK 6

/* In full-range grey levels: the mean and deviation of the probes' luma, and their mean distance
 * from grey. */
typedef struct Look {
    float brightness, contrast, colour;
} Look;

/* Sums of luma, Cb and Cr, as of 2 * PROBE_WIDTH pixels and their chroma. */
static void read_probe(const NbPicture *picture, int x, int y, int sums[3])
{
    const NbRect rect = {x, y, MIN(picture->width, PROBE_WIDTH), MIN(picture->height, 2)};
    guint8 luma[2][PROBE_WIDTH], chroma[PROBE_WIDTH];

    nb_unpack_rect(nb_kernels(), picture, rect, luma[0], chroma, PROBE_WIDTH);
    for (int i = 0; i < PROBE_WIDTH; i++) {
        const int column = MIN(i, rect.width - 1);

        sums[0] += luma[0][column] + luma[rect.height - 1][column];
        sums[1 + i % 2] += chroma[(column & ~1) + i % 2];
    }
}

static Look look_at(const NbPicture *picture)
{
    const int across = MAX(picture->width - PROBE_WIDTH, 0), down = MAX(picture->height - 2, 0);
    const float black = picture->limited_range ? 16 : 0;
    const float gain = picture->limited_range ? 255.0F / 219 : 1;
    gint64 total = 0, squares = 0, colour = 0;

    for (gint64 i = 0; i < N_PROBES; i++) {
        int sums[3] = {0, -128 * PROBE_WIDTH / 2, -128 * PROBE_WIDTH / 2};

        read_probe(picture, (int)((i * LATTICE % N_PROBES * 2 + 1) * across / N_PROBES / 2) & ~1,
                   (int)((i * 2 + 1) * down / N_PROBES / 2) & ~1, sums);
        total += sums[0];
        squares += (gint64)sums[0] * sums[0];
        colour += abs(sums[1]) + abs(sums[2]);
    }
    const float unit = 1.0F / (2 * PROBE_WIDTH * N_PROBES);

    return (Look){
        ((float)total * unit - black) * gain,
        sqrtf((float)(squares * N_PROBES - total * total)) * unit * gain,
        (float)colour * 4 * unit * gain,
    };
}

static int to_step(float value, float floor)
{
    return 1 + (int)(STEPS_AN_OCTAVE * log2f(1 + CLAMP(value, 0, 255) / floor));
}

void nb_looks_join(NbLooks **looks, const NbLooks *other)
{
    if (!other)
        return;
    if (!*looks)
        *looks = g_new0(NbLooks, 1);
    for (int step = 0; step < NB_LOOK_STEPS; step++) {
        for (int i = 0; i < 2; i++) {
            guint8 *least = &(*looks)->least[step][i];

            if (other->least[step][i] && (!*least || other->least[step][i] < *least))
                *least = other->least[step][i];
        }
    }
}

void nb_looks_add(NbLooks **looks, const NbPicture *picture)
{
    const Look look = look_at(picture);
    NbLooks own = {0};
    guint8 *least = own.least[to_step(look.brightness, BRIGHTNESS_FLOOR)];

    least[0] = to_step(look.contrast, CONTRAST_FLOOR);
    least[1] = to_step(look.colour, COLOUR_FLOOR);
    nb_looks_join(looks, &own);
}

NbLooks *nb_looks_new_any(void)
{
    return memset(g_new(NbLooks, 1), 1, sizeof(NbLooks));
}

gboolean nb_looks_include(const NbLooks *looks, const NbPicture *picture)
{
    const Look look = look_at(picture);
    const int own = to_step(look.brightness, BRIGHTNESS_FLOOR);
    const int contrast = to_step(look.contrast, CONTRAST_FLOOR) + CONTRAST_SLACK;
    const int colour = to_step(look.colour, COLOUR_FLOOR) + COLOUR_SLACK;
    /* A frame of dark examples and bright ones is as bright as neither. */
    const int darkest = to_step(look.brightness - look.contrast, BRIGHTNESS_FLOOR);
    const int brightest = to_step(look.brightness + look.contrast, BRIGHTNESS_FLOOR);

    for (int step = 0; step < NB_LOOK_STEPS; step++) {
        const guint8 *least = looks->least[step];
        const gboolean near =
            abs(step - own) <= BRIGHTNESS_SLACK || (step >= darkest && step <= brightest);

        if (near && least[0] && least[0] <= contrast && least[1] <= colour)
            return TRUE;
    }
    return FALSE;
}
