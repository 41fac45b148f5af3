/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows whether each class is present in each zone, and steadies the answer over time. */
#pragma once

#include "meta/result.h"
#include "video/state.h"

typedef struct NbWatchRules {
    const char *class; /* NULL: each of the model's. */
    const char *zone;  /* NULL: each of the result's regions, or else the frame. */
    double above;      /* A class is present where its coverage is more than this. */
    gboolean anomaly;  /* `class` stands for an alarm, which covers all of its zone. */
    NbPatience patience;
    gboolean familiar_only; /* Of an unfamiliar frame nothing is known. */
} NbWatchRules;

typedef struct NbWatch {
    char *class, *zone; /* The frame's zone is "". */
    NbState state;      /* Active from 0 up. */
    double coverage;    /* In the last frame; the most, where regions share a name. */
    double anomaly;     /* The same. */

    gboolean announced;
} NbWatch;

/* Hears of each watch once when it starts, and then whenever its state changes. */
typedef void (*NbWatchFunc)(const NbWatch *watch, gpointer data);

/* Whether the name stands for the result's anomaly. A class of the same name comes first. */
gboolean nb_watches_anomaly(const char *class, const GstNbResult *result);

/* One thread at a time. */
typedef struct NbWatches NbWatches;

NbWatches *nb_watches_new(NbWatchFunc announce, gpointer data);
void nb_watches_free(NbWatches *watches);

/* Takes a frame in; a NULL result has nothing present. Returns whether any watch is active. */
gboolean nb_watches_update(NbWatches *watches, const NbWatchRules *rules, GstNbResult *result,
                           GstClockTime now);

/* After a seek: every watch starts again with the next frame. */
void nb_watches_restart(NbWatches *watches);
