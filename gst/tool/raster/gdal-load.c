/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads the module of gdal.c from beside the executable. */
#include "config.h"
#include "tool/paths.h"
#include "tool/raster/gdal.h"

#include <dlfcn.h>

#define MODULE_FILE "libnbclassify-gdal.so"

static const NbGdal *gdal;

/* Returns what went wrong, or NULL. */
static gpointer load(gpointer unused)
{
    g_autofree char *path = nb_find_own_file(NB_BIN_TO_PRIVATE_LIB, ".", MODULE_FILE);
    void *module = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;

    if (!module || !(gdal = dlsym(module, "nb_gdal")))
        return path ? g_strdup(dlerror()) : "install nbclassify-gdal, or build with libgdal-dev";
    gdal->start();
    nb_log("loaded %s", path);
    return NULL;
}

const NbGdal *nb_gdal_load(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *failure = g_once(&once, load, NULL);

    if (failure)
        g_set_error(error, NB_ERROR, NB_ERROR_FAILED, "needs the GDAL part (%s)", failure);
    return gdal;
}
