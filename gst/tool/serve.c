/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* nbclassify serve: hands over to nbclassify-serve, which lies beside this program. No other
 * command then pays for loading the libraries of HTTP and MQTT. */
#include "base/error.h"
#include "tool/commands.h"

#include <errno.h>
#include <unistd.h>

gboolean nb_command_serve(int argc, char **argv, GError **error)
{
    g_autofree char *own = g_file_read_link("/proc/self/exe", error);

    if (!own)
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(own);
    g_autofree char *program = g_build_filename(folder, "nbclassify-serve", NULL);

    argv[0] = program;
    execv(program, argv);
    return nb_fail(error, NB_ERROR_FAILED,
                   "cannot start %s: %s; install the package nbclassify-serve, or build with "
                   "-Dserve=enabled",
                   program, g_strerror(errno));
}
