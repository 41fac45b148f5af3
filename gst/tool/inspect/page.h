/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the report of `eval` says of parts. */
#pragma once

#include "engine/regions.h"
#include "tool/inspect/verdicts.h"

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

/* The figures, the plot of the anomalies, and the exhibits. */
void nb_verdicts_append(GString *page, const NbVerdicts *verdicts);
