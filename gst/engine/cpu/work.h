/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A task's items, done on this thread. */
#pragma once

#include "engine/task.h"

void nb_cpu_work(NbJob *job, guint first, guint count);

/* An NbJob's `n_slices` and `run_slice`: a slice is some of a row's tiles. */
guint nb_cpu_count_slices(const NbTask *task);
void nb_cpu_work_on_slice(NbJob *job, guint item, guint slice);

/* Once every band is measured: combines them, and makes each sample's features and label. */
void nb_cpu_finish_bands(const NbTask *task);
