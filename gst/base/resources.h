/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much memory the process can take without being killed. */
#pragma once

#include "base/error.h"

/* In bytes: the least of what the system has free, what the process's cgroups leave, and what its
 * limits on address space and data leave. */
NB_API guint64 nb_memory_available(void);
