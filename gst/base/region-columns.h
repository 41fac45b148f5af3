/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which column of a table of regions means what. */
#pragma once

#include "base/csv.h"
#include "base/region.h"

/* Each of x and y is followed by its other axis. */
typedef enum NbColumn {
    NB_COLUMN_X,
    NB_COLUMN_Y,
    NB_COLUMN_WIDTH,
    NB_COLUMN_HEIGHT,
    NB_COLUMN_RIGHT,
    NB_COLUMN_BOTTOM,
    NB_COLUMN_X3,
    NB_COLUMN_Y3,
    NB_COLUMN_X4,
    NB_COLUMN_Y4,
    NB_COLUMN_CENTRE_X,
    NB_COLUMN_CENTRE_Y,
    NB_COLUMN_FRAME_WIDTH,
    NB_COLUMN_FRAME_HEIGHT,
    NB_COLUMN_POLYGON,
    NB_COLUMN_FILE,
    NB_COLUMN_FOLDER,
    NB_COLUMN_FRAME,
    NB_COLUMN_LABEL, /* Of a zone, its name. */
    NB_N_COLUMNS,
} NbColumn;

typedef struct NbRegionColumns {
    int index[NB_N_COLUMNS]; /* Or NB_CSV_MISSING. */
    GArray *doubts;          /* The unused columns that may matter. */
} NbRegionColumns;

/* For nb_csv_new(). */
gboolean nb_region_columns_is_header(const NbCsv *csv);

/* Call it at the header. Refuses one that lacks a column or has it twice; a note
 * names the unused ones. `columns` starts as zero. */
gboolean nb_region_columns_find(NbRegionColumns *columns, NbCsv *csv, NbRegionKind kind,
                                const NbRegionContext *context, GError **error);

/* Refuses a row in which an unused column says something that would change the region. */
gboolean nb_region_columns_check(const NbRegionColumns *columns, const NbCsv *csv, GError **error);

void nb_region_columns_clear(NbRegionColumns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbRegionColumns, nb_region_columns_clear)

/* Whether the name ends as a still picture's does; a frame's number means nothing for one. */
gboolean nb_names_a_still(const char *name);
