/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables for people to read, with columns that line up in any script. */
#pragma once

#include <glib.h>

typedef struct NbTable NbTable;

/* The first `n_left` columns are set flush left, and the others flush right. */
NbTable *nb_table_new(guint n_columns, guint n_left);
void nb_table_free(NbTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbTable, nb_table_free)

/* Each fills the next cell, row by row. */
void nb_table_add(NbTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void nb_table_add_share(NbTable *table, double share);

/* Through nb_print(). */
void nb_table_print(const NbTable *table);

typedef struct NbShortText {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
} NbShortText;

/* "91.5%", or "-" for NaN. */
NbShortText nb_format_share(double share);
/* `format` is one conversion, such as "%.3f". */
NbShortText nb_format_number(const char *format, double value);
