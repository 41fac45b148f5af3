/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The times of one workload under every split, and their picture. */
#pragma once

#include <glib.h>

/* Fixed splits in tenths, from the CPU alone to the device alone; then the two that learn. */
enum {
    NB_SWEEP_CPU,
    NB_SWEEP_DEVICE = 10,
    NB_SWEEP_TWO_PHASE,
    NB_SWEEP_LEARNED,
    NB_SWEEP_N_TIMES,
};

typedef struct NbSweep {
    const char *name;
    double times[NB_SWEEP_N_TIMES]; /* Seconds. */
} NbSweep;

/* If neither device were slowed by the other, or by its share being smaller. */
static inline double nb_sweep_ideal(const NbSweep *sweep)
{
    return 1 / (1 / sweep->times[NB_SWEEP_CPU] + 1 / sweep->times[NB_SWEEP_DEVICE]);
}

/* Writes SVG with a panel for each NbSweep. */
gboolean nb_sweeps_plot(const GArray *sweeps, const char *path, GError **error);
