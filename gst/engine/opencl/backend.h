/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tasks on OpenCL devices. Only built if NB_HAVE_OPENCL. */
#pragma once

#include "engine/task.h"

/* Made on first use, and kept. Waits a bounded time. Any thread may call it. */
NbDevice *nb_cl_open(const NbDeviceInfo *info, NbMemory memory, GError **error);

/* An NbJob's `run_on_device`. */
gboolean nb_cl_work(NbDeviceJob *part, NbRange range, GError **error);
