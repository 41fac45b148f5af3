/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The colours of a heat map. */
#pragma once

#include <glib.h>

/* From the hottest. Tiles that are clearly normal get no colour, so that a fault stands out. */
static const struct {
    float above;
    guint32 rgb;
    double strength; /* Times the opacity. */
    const char *name;
} nb_heats[] = {
    {2, 0xff00c8, 1.5, "over 2"},
    {1.3F, 0xff1010, 1.4, "1.3 to 2"},
    {1, 0xff8c00, 1.2, "1 to 1.3"},
    {0.85F, 0xffee33, 0.5, "0.85 to 1"},
};

#define NB_N_HEATS G_N_ELEMENTS(nb_heats)

/* An index into nb_heats, or NB_N_HEATS for no colour. */
static inline guint nb_heat_of(float anomaly)
{
    guint heat = 0;

    for (guint i = 0; i < NB_N_HEATS; i++)
        heat += anomaly <= nb_heats[i].above;
    return heat;
}
