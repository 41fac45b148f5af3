/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The subcommands: one file each, and one row in main.c. */
#pragma once

#include <glib.h>

/* argv[0] is the subcommand's name. On FALSE, main() prints the error and exits with 2 for
 * NB_ERROR_USAGE and otherwise with 1. It also reports output that could not be written. */
typedef gboolean NbCommandFunc(int argc, char **argv, GError **error);

NbCommandFunc nb_command_train;
NbCommandFunc nb_command_features;
NbCommandFunc nb_command_tune;
NbCommandFunc nb_command_teach;
NbCommandFunc nb_command_eval;
NbCommandFunc nb_command_run;
NbCommandFunc nb_command_serve;
NbCommandFunc nb_command_info;
NbCommandFunc nb_command_convert;
NbCommandFunc nb_command_devices;
NbCommandFunc nb_command_bench;
