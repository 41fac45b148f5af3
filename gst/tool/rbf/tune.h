/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command `tune`, for a program that has workers of its own to add. */
#pragma once

#include "learn/rbf/tune.h"

/* As nb_command_tune(). `recruit` may be NULL. */
gboolean nb_run_tune(int argc, char **argv, NbRecruitFunc *recruit, GError **error);
