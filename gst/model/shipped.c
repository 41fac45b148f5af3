/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the models and networks that come with the library, from where the library lies. */
#include "model/shipped.h"

#include "config.h"

#include <dlfcn.h>
#include <glib.h>

char *nb_shipped_path(const char *name, const char *extension)
{
    /* The first is where the build tree has them. */
    static const char *const folders[] = {"../models", NB_PRIVATE_LIB_TO_MODELS};
    Dl_info library;

    if (!dladdr((const void *)folders, &library))
        return NULL;
    g_autofree char *library_folder = g_path_get_dirname(library.dli_fname);

    for (guint i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            g_strconcat(library_folder, "/", folders[i], "/", name, ".", extension, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
