/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Debounces a state. */
#include "video/state.h"

#include <math.h>

void nb_state_set(NbState *state, int value, GstClockTime now)
{
    *state = (NbState){value, now, now, value, now, GST_CLOCK_TIME_NONE};
}

static gboolean has_passed(double seconds, GstClockTime since, GstClockTime now)
{
    return now - since >= (GstClockTime)llround(seconds * GST_SECOND);
}

gboolean nb_state_update(NbState *state, const NbPatience *patience, int seen, GstClockTime now)
{
    /* Time that has run backwards starts each wait again; and NONE is the largest time. */
    state->seen_since = seen == state->seen ? MIN(state->seen_since, now) : now;
    state->missed_since =
        seen == state->value ? GST_CLOCK_TIME_NONE : MIN(state->missed_since, now);
    state->seen = seen;

    const gboolean is_there = state->value > NB_STATE_ABSENT;
    if (seen == state->value || (is_there && !has_passed(patience->hold, state->missed_since, now)))
        return FALSE;
    if (seen == NB_STATE_ABSENT || has_passed(patience->min_duration, state->seen_since, now)) {
        state->value = seen;
        state->start = state->seen_since;
    } else if (is_there &&
               has_passed(patience->hold + 2 * patience->min_duration, state->missed_since, now)) {
        state->value = NB_STATE_NOT_KNOWN;
        state->start = state->missed_since;
    } else {
        return FALSE;
    }
    state->last_end = state->missed_since;
    state->missed_since = GST_CLOCK_TIME_NONE;
    return TRUE;
}
