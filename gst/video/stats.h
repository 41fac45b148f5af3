/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What nbclassify's `stats` and `run --stats` report. The caller locks. */
#pragma once

#include "engine/engine.h"

#include <gst/gst.h>

/* Times are counted in buckets, 32 to a doubling, so a percentile is good to 2% in fixed memory. */
#define NB_STATS_STEP_BITS 5
#define NB_STATS_BUCKETS (36 << NB_STATS_STEP_BITS)

/* All zero is no frames yet. */
typedef struct NbStats {
    guint64 classified, reused; /* Frames with a new result, and with an earlier one. */
    guint64 late;               /* Those that reused it in order to catch up. */
    GstClockTime total_time, longest_time;
    guint64 buckets[NB_STATS_BUCKETS];
    NbEngineStats engine;
} NbStats;

/* Counts a classified frame, which took `time`. */
void nb_stats_add_classified(NbStats *stats, GstClockTime time, const NbEngineStats *engine);

GstStructure *nb_stats_to_structure(const NbStats *stats);

/* Sets the field `devices`. */
void nb_stats_set_devices(GstStructure *fields, const NbEngineStats *engine);
