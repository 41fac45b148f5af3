/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers as people of any country write them. */
#pragma once

#include "base/error.h"

/* The decimal mark, '.' or ',', that `text` must be using if it is a number; 0 if it does not tell,
 * as with 12 and 1,234. */
char nb_number_decimal_mark(const char *text);

/* Reads a finite number, with or without marks between thousands. `decimal_mark` settles what may
 * be either a fraction or thousands; with 0, that is refused. The error says what is wrong, as in:
 * is "6O", not a number. */
gboolean nb_number_parse(const char *text, char decimal_mark, double *number, GError **error);
