/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a call of `run` asks for, and the two kinds of work that it does. */
#pragma once

#include "tool/paths.h"
#include "tool/run/properties.h"
#include "tool/sources/feed.h"
#include "tool/sources/level-options.h"
#include "video/state.h"

typedef struct NbEventOptions {
    gboolean wanted;
    const char *class, *snapshots; /* Either may be NULL. */
    double above;
    NbPatience patience;
    struct {
        const char *above, *min_duration, *hold;
    } typed;
} NbEventOptions;

typedef struct NbRunSettings {
    const char *model;
    GPtrArray *inputs;  /* NbMedia */
    GHashTable *listed; /* Those of them that were found in a folder. */
    NbInputFiles *input_files;
    NbProperties *properties;
    NbLevelOptions levels;

    /* NULL where not wanted. */
    char *output, *stats, *overlay, *maps, *crops;
    gboolean overlay_is_folder;

    gint64 max_frames; /* Of each input. */
    NbFeedParams feed;
    NbEventOptions events;
} NbRunSettings;

/* Classifies images, videos and streams, in order, until they end or the process is interrupted.
 * An input that cannot be read is named, and the others go on. */
gboolean nb_run_pictures(const NbRunSettings *settings, GError **error);

/* Classifies LIBSVM data or .nbf files, and writes one label a line. */
gboolean nb_run_numbers(const NbRunSettings *settings, GError **error);
