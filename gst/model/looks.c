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
/* A floor is in grey levels: differences well under it count for little. A slack is in steps: how
 * far a picture may lie from one that was taught. */
#define BRIGHTNESS_FLOOR 8
#define BRIGHTNESS_SLACK 3

enum {
    CONTRAST,
    COLOUR,
    SHARPNESS
};

/* Sharpness changes with compression and scale, so it only tells a blur from all else. */
static const struct {
    float floor, ceiling;
    int slack;
} measures[NB_LOOK_MEASURES] = {
    [CONTRAST] = {3, 255, 7},
    [COLOUR] = {1, 255, 7},
    [SHARPNESS] = {0.5F, 2, 2},
};

/* In full-range grey levels, as docs/formats.md defines them. */
typedef struct Look {
    float brightness, values[NB_LOOK_MEASURES];
} Look;

/* Sums over 2 * PROBE_WIDTH pixels and their chroma. */
typedef struct Probe {
    int halves[2]; /* Of luma: left and right. */
    int chroma[2]; /* Less grey. */
} Probe;

static Probe read_probe(const NbPicture *picture, int x, int y)
{
    const NbRect rect = {x, y, MIN(picture->width, PROBE_WIDTH), MIN(picture->height, 2)};
    guint8 luma[2][PROBE_WIDTH], chroma[PROBE_WIDTH];
    Probe probe = {0};

    nb_unpack_rect(nb_kernels(), picture, rect, luma[0], chroma, PROBE_WIDTH);
    for (int i = 0; i < PROBE_WIDTH; i++) {
        const int column = MIN(i, rect.width - 1);

        probe.halves[2 * i / PROBE_WIDTH] += luma[0][column] + luma[rect.height - 1][column];
        probe.chroma[i % 2] += chroma[(column & ~1) + i % 2] - 128;
    }
    return probe;
}

static Look look_at(const NbPicture *picture)
{
    const int across = MAX(picture->width - PROBE_WIDTH, 0), down = MAX(picture->height - 2, 0);
    const float black = picture->limited_range ? 16 : 0;
    const float gain = picture->limited_range ? 255.0F / 219 : 1;
    gint64 total = 0, squares = 0, colour = 0, edges = 0;

    for (gint64 i = 0; i < N_PROBES; i++) {
        const Probe probe = read_probe(
            picture, (int)((i * LATTICE % N_PROBES * 2 + 1) * across / N_PROBES / 2) & ~1,
            (int)((i * 2 + 1) * down / N_PROBES / 2) & ~1);
        const gint64 sum = probe.halves[0] + probe.halves[1];
        const gint64 edge = probe.halves[0] - probe.halves[1];

        total += sum;
        squares += sum * sum;
        colour += abs(probe.chroma[0]) + abs(probe.chroma[1]);
        edges += edge * edge;
    }
    const float unit = gain / (2 * PROBE_WIDTH * N_PROBES);

    return (Look){
        (float)total * unit - black * gain,
        {
            [CONTRAST] = sqrtf((float)(squares * N_PROBES - total * total)) * unit,
            [COLOUR] = (float)colour * 4 * unit,
            [SHARPNESS] = sqrtf((float)(edges * N_PROBES)) * 2 * unit,
        },
    };
}

static int to_step(float value, float floor)
{
    return 1 + (int)(STEPS_AN_OCTAVE * log2f(1 + CLAMP(value, 0, 255) / floor));
}

static int step_of(const Look *look, int measure)
{
    return to_step(MIN(look->values[measure], measures[measure].ceiling), measures[measure].floor);
}

void nb_looks_join(NbLooks **looks, const NbLooks *other)
{
    if (!other)
        return;
    if (!*looks)
        *looks = g_new0(NbLooks, 1);
    for (int step = 0; step < NB_LOOK_STEPS; step++) {
        for (int i = 0; i < NB_LOOK_MEASURES; i++) {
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

    for (int i = 0; i < NB_LOOK_MEASURES; i++)
        least[i] = step_of(&look, i);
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
    /* A frame of dark examples and bright ones is as bright as neither. */
    const int darkest = to_step(look.brightness - look.values[CONTRAST], BRIGHTNESS_FLOOR);
    const int brightest = to_step(look.brightness + look.values[CONTRAST], BRIGHTNESS_FLOOR);
    int most[NB_LOOK_MEASURES];

    for (int i = 0; i < NB_LOOK_MEASURES; i++)
        most[i] = step_of(&look, i) + measures[i].slack;
    for (int step = 0; step < NB_LOOK_STEPS; step++) {
        gboolean alike =
            abs(step - own) <= BRIGHTNESS_SLACK || (step >= darkest && step <= brightest);

        for (int i = 0; i < NB_LOOK_MEASURES; i++)
            alike = alike && looks->least[step][i] && looks->least[step][i] <= most[i];
        if (alike)
            return TRUE;
    }
    return FALSE;
}
