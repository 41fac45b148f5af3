/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A task's items, done on an OpenCL device. */
#pragma once

#include "engine/task.h"

gboolean nb_cl_work(NbTicket *ticket, NbRange range, GError **error);
