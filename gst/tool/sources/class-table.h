/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A classes file as rows of cells, whichever form it had, and what its columns mean. */
#pragma once

#include "base/error.h"

#define NB_MAX_MASK_VALUES 65536 /* As in a mask of 16 bits. */
#define NB_NO_COLOUR G_MAXUINT32
#define NB_MAX_CLASS_COLUMNS 32
#define NB_NO_COLUMN (-1)
#define NB_CLASS_NAME_TITLE "(class|label|category)?names?|class(es)?|labels?|category"

typedef struct NbClassRow {
    guint line; /* From 1; in JSON, the entry's number. */
    GStrv cells;
} NbClassRow;

typedef struct NbClassTable {
    const char *path;
    GPtrArray *titles; /* Of the first columns, or of none. */
    GArray *rows;      /* NbClassRow */
} NbClassTable;

/* Each is an index, or NB_NO_COLUMN. */
typedef struct NbClassColumns {
    int name, value;
    int colour;   /* All of it in one cell. */
    int parts[3]; /* Or red, green and blue. */
} NbClassColumns;

NbClassTable nb_class_table_new(const char *path);
void nb_class_table_clear(NbClassTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbClassTable, nb_class_table_clear)

/* Takes `cells` over. Fails past NB_MAX_MASK_VALUES rows. */
gboolean nb_class_table_add(NbClassTable *table, guint line, GStrv cells, GError **error);

/* "" where there is none. */
const char *nb_class_table_title(const NbClassTable *table, int column);
const char *nb_class_table_cell(const NbClassTable *table, guint row, int column);

/* Goes by the titles where it knows them, and else by the cells. `notes` gets a string for each
 * column that seems to matter and is not used. */
gboolean nb_class_table_find_columns(const NbClassTable *table, NbClassColumns *columns,
                                     GPtrArray *notes, GError **error);

/* Reads a whole number, also with zeros behind a decimal mark. */
gboolean nb_class_parse_number(const char *text, gint64 *number);

/* Reads #rrggbb, #rgb or three numbers, in the usual spellings; else gives NB_NO_COLOUR. */
guint32 nb_class_parse_colour(const char *text);

/* These fill an empty table from decoded text. */
gboolean nb_class_list_read(NbClassTable *table, const char *text, GError **error);
gboolean nb_class_json_read(NbClassTable *table, const char *text, GError **error);
