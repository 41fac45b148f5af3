/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The process's CPU threads. */
#pragma once

#include "compute/job.h"

/* Runs each of these items once, on the calling thread and up to `n_threads` - 1 others, and
 * returns when all are done. Any number of threads may be in here at once, and share `n_cores`. */
NB_API void nb_pool_run(NbJob *job, NbRange range, guint n_threads, guint n_cores);
