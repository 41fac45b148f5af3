/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A task's items, done on the CPU. */
#pragma once

#include "engine/task.h"

/* Gives a prepared task's job its loop. */
void nb_cpu_prepare(NbTask *task);

/* Once every band is measured: combines them, and makes each sample's features and label. */
void nb_cpu_finish_bands(const NbTask *task);
