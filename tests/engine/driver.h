/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stands between the engine and the OpenCL driver, to make a chosen call fail or hang. */
#pragma once

#include <glib.h>

/* Before the devices are listed: makes them claim to be GPUs with memory of their own. */
void driver_pretend_discrete(void);

/* The `n`th call from now, counting from 1, fails, or hangs until driver_release(). */
void driver_sabotage(int n, gboolean hang);
void driver_release(void);
gboolean driver_is_hanging(void);

/* Ends the sabotage, and names the call that met it; NULL if there were too few. */
const char *driver_victim(void);
