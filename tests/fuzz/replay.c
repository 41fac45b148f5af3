/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds files to a fuzz target in a build without libFuzzer. */
#include "fuzz.h"

#include <glib.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *data = NULL;
        gsize size = 0;

        if (!g_file_get_contents(argv[i], &data, &size, &error)) {
            g_printerr("%s\n", error->message);
            return 1;
        }
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return 0;
}
