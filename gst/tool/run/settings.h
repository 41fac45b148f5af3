/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a call of `run` asks for. */
#pragma once

#include "tool/guard.h"
#include "tool/run/properties.h"

typedef struct NbRunSettings {
    const char *model;
    GPtrArray *inputs;  /* NbMedia */
    GHashTable *listed; /* Those of them that were found in a folder. */
    NbGuard *guard;     /* The files that are read. */
    NbProperties *properties;

    /* NULL where not wanted. */
    char *output, *stats, *overlay, *maps, *crops;
    gboolean overlay_is_folder;

    gint64 max_frames;        /* Of each input. */
    double reconnect_seconds; /* For how long to try a lost live source. */
} NbRunSettings;
