/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the frames that are worth a record under emit=changes. */
#pragma once

#include "meta/result.h"

/* All zero has seen nothing. */
typedef struct NbChanges {
    GString *labels; /* Of the last frame that was picked, and of its regions. */
    GstClockTime time;
} NbChanges;

/* Frees all; the next frame will be picked. */
void nb_changes_clear(NbChanges *changes);

/* Whether the frame's label, or any region's, differs from the last picked frame's, or `heartbeat`
 * seconds have passed since that; 0 means never. */
gboolean nb_changes_pick(NbChanges *changes, GstNbResult *result, double heartbeat);
