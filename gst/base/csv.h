/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables as spreadsheets and people write them, and fields that spreadsheets leave as text. */
#pragma once

#include "base/error.h"

/* Appends one field, with no separator: quoted where CSV needs it, and behind an apostrophe where
 * a spreadsheet would run it as a formula. The reader below undoes both. For text, not numbers. */
NB_API void nb_csv_append_field(GString *out, const char *text);

typedef struct NbCsv NbCsv;

/* Opens decoded text, which is borrowed, at its header: the first row for which `is_header` holds,
 * with whichever of comma, semicolon, tab and bar separates it. Titles above it are passed over.
 * NULL if there is none. `path` only names the text in errors. */
NB_API NbCsv *nb_csv_new(const char *text, const char *path, gboolean (*is_header)(const NbCsv *));
NB_API void nb_csv_free(NbCsv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbCsv, nb_csv_free)

#define NB_CSV_MISSING (-1)
#define NB_CSV_REPEATED (-2)

/* A title in lower case, without spaces and punctuation: "X_min (%)" is "xmin%". "" if it is too
 * long to be one. Free it with g_free(). */
NB_API char *nb_csv_plain_title(const char *title);

/* The index of the column whose plain title matches, or one of the two values above. `patterns` are
 * regular expressions with spaces between; the first that matches any column counts. */
NB_API int nb_csv_column(const NbCsv *csv, const char *patterns);
NB_API gboolean nb_csv_column_is(const NbCsv *csv, int column, const char *pattern);

/* As the header has it. */
NB_API const char *nb_csv_title(const NbCsv *csv, int column);
NB_API guint nb_csv_n_columns(const NbCsv *csv);
NB_API char nb_csv_separator(const NbCsv *csv);

/* Moves to the next row, past blank ones, comments ("# ") and repeats of the header. FALSE at the
 * end, and on a broken row, which sets `error`. */
NB_API gboolean nb_csv_next(NbCsv *csv, GError **error);

/* Goes back to the header. */
NB_API void nb_csv_rewind(NbCsv *csv);

/* Where the row starts, from 1. */
NB_API guint nb_csv_line(const NbCsv *csv);

/* Without space around it; "" for a column that the row or the table lacks. Valid for this row. */
NB_API const char *nb_csv_field(const NbCsv *csv, int column);

/* Reads a finite number with a decimal point or comma. What may be either a fraction or thousands,
 * such as 1,234, is refused unless other numbers in the table tell. `what` names it in errors. */
NB_API gboolean nb_csv_parse_number(const NbCsv *csv, const char *what, const char *text,
                                    double *number, GError **error);

/* Sets an error that names the file and the row's line. */
NB_API void nb_csv_set_error(const NbCsv *csv, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define nb_csv_fail(csv, error, ...) (nb_csv_set_error(csv, error, __VA_ARGS__), FALSE)
