/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One part as the report of `eval` shows it. */
#pragma once

#include "engine/regions.h"
#include "tool/sources/inputs.h"

typedef struct NbShownPart {
    const NbMedia *file;
    guint frame;
    const NbPicture *picture;
    const NbPlace *place;
    guint tile_size;        /* 0: the part is one sample. */
    const float *anomalies; /* [sample] */
    float anomaly;
    NbRect marked; /* The defects of its mask; empty with none. */
} NbShownPart;

/* A figure of the part under its heat map. Free it with g_free(). */
char *nb_part_markup(const NbShownPart *part);
