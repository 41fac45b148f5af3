/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lines of a large text file of numbers, in whatever encoding and with whatever line ends. */
#pragma once

#include "base/error.h"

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
