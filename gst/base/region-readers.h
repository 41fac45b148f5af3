/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the readers of regions share. Only nb_regions_parse() calls them. */
#pragma once

#include "base/region.h"

/* One file that is being read. */
typedef struct NbRegionFile {
    const char *path;
    NbRegionKind kind;
    GArray *regions;
    NbRegionContext context;
} NbRegionFile;

gboolean nb_region_table_read(const NbRegionFile *file, const char *text, GError **error);
gboolean nb_region_json_read(const NbRegionFile *file, const char *text, GError **error);
