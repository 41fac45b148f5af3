/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What LIBSVM's data files and model files share: lines, numbers, and rows of index:value pairs. */
#pragma once

#include "base/error.h"

/* Moves past the word at `*text` and the space behind it. */
void nb_libsvm_skip_word(const char **text);

/* Reads the word at `*text` as a number that a float can hold, and moves past it. The error calls
 * it `what`. */
gboolean nb_libsvm_read_number(const char **text, const char *what, double *number, GError **error);

/* Dense rows that widen as indices appear. Start from zero. */
typedef struct NbVectors {
    float *values; /* [row][index], from index 0 */
    gsize n_rows, capacity;
    guint stride;
    guint highest; /* Of the indices so far. */
    gboolean from_zero;
    gsize *seen; /* [index]: 1 + the last row that had it */
} NbVectors;

gboolean nb_vectors_append(NbVectors *rows, const char *pairs, GError **error);

/* Hands over [row][*width], of at least one row and one column. */
float *nb_vectors_steal(NbVectors *rows, guint *width);

void nb_vectors_clear(NbVectors *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NbVectors, nb_vectors_clear)

/* Writes `before` and the number, with digits enough to read it back exactly. */
void nb_libsvm_write_number(GString *out, const char *before, float number);

/* Ends a line with the pairs of the values that are not 0. */
void nb_libsvm_write_row(GString *out, const float *values, guint width, gboolean from_zero);

/* Reads a file in pieces, since it may be several times the size of its numbers. */
typedef struct NbLines NbLines;

NbLines *nb_lines_open(const char *path, GError **error);
void nb_lines_free(NbLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NbLines, nb_lines_free)

/* The next line that holds more than space and a comment, without either. Valid until the next
 * call. NULL at the end, and on a failure, which sets `error`. */
const char *nb_lines_next(NbLines *lines, GError **error);

/* Whether that line has no line end, so that the rest of it may be missing. */
gboolean nb_lines_cut_short(const NbLines *lines);

/* Puts the file and line before the error's message. Returns FALSE. */
gboolean nb_lines_blame(const NbLines *lines, GError **error);
