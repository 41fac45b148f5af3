/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets devices ready for an engine: named ones at once, those of `auto` in the background. */
#pragma once

#include "compute/scheduler.h"

/* Initialises the scheduler with the devices that `params` names. */
gboolean nb_start_named_devices(NbScheduler *scheduler, const NbEngineParams *params,
                                GError **error);

/* Starts the devices of `auto` on another thread, once for the process. */
void nb_start_automatic_devices(NbMemory memory);

/* Adds them if that has finished, and tells whether it has. Never waits. */
gboolean nb_adopt_automatic_devices(NbScheduler *scheduler);

/* Waits a bounded time for it to finish: a driver that is still loading can crash a process that
 * exits under it. */
void nb_await_automatic_devices(NbMemory memory);
