/* A task's items, done on this thread. */
#pragma once

#include "engine/task.h"

void nb_cpu_work(NbJob *job, guint first, guint count);

/* Once every band is measured: combines them, and makes each sample's features and label. */
void nb_cpu_finish_bands(const NbTask *task);
