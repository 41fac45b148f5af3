/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A state that is steadied over time: what nbtrigger, `run --emit events` and `serve` report. */
#pragma once

#include <gst/gst.h>

/* Any other value is something that is there, such as a label. */
#define NB_STATE_ABSENT (-2)
#define NB_STATE_NOT_KNOWN (-3)

#define NB_MAX_STATE_SECONDS 1e9

/* In seconds. */
typedef struct NbPatience {
    double min_duration; /* A value must be seen for so long, without a break, to count. */
    double hold;         /* One that counts must be gone for so long to end. */
} NbPatience;

typedef struct NbState {
    int value;
    GstClockTime start;    /* When the value was first seen, which is before it came to count. */
    GstClockTime last_end; /* When the value before it was first missed. */

    int seen;
    GstClockTime seen_since, missed_since;
} NbState;

/* At once, as at the start or when the camera is lost. */
void nb_state_set(NbState *state, int value, GstClockTime now);

/* Takes in what a frame shows, and returns whether `value` has changed. A value that is gone, while
 * no other comes to count, lasts for `hold` and twice `min_duration`; then it is not known. */
gboolean nb_state_update(NbState *state, const NbPatience *patience, int seen, GstClockTime now);
