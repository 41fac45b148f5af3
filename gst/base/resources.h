/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How many cores and how much memory the process may use. */
#pragma once

#include "base/error.h"

/* The least of the affinity mask and the cgroups' quotas: what `n-threads=0` means. */
NB_API guint nb_cpu_count(void);
/* In bytes: the least of what the system has free, what the process's cgroups leave, and what its
 * limits on address space and data leave. */
NB_API guint64 nb_memory_available(void);

/* The least that the process's cgroups and their ancestors leave of a controller, "cpu" in cores or
 * "memory" in bytes. `root` is "/", but in tests. */
NB_API guint64 nb_cgroup_allowance(const char *root, const char *controller);
