/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers and strings for records, written without printf and whatever the locale. Not installed.
 *
 * The nb_put_ functions write at `to`, add no terminator, and return the end. */
#pragma once

#include <glib.h>

/* The most that any one of them writes. */
#define NB_MAX_NUMBER_LENGTH 32

char *nb_put_integer(char *to, gint64 value);
/* `scaled` over 10 to the power of `decimals`, without trailing zeros. */
char *nb_put_decimal(char *to, gint64 scaled, guint decimals);
/* A value from 0 to 1, to four decimals. */
char *nb_put_share(char *to, double share);
/* Nanoseconds as seconds, to the microsecond. */
char *nb_put_seconds(char *to, guint64 time);

/* Reserves `n` more bytes and returns where they start; nb_text_commit() keeps those up to
 * `end`. */
char *nb_text_reserve(GString *text, gsize n);
void nb_text_commit(GString *text, const char *end);

/* Appends what one of the nb_put_ functions writes. */
#define NB_TEXT_APPEND(text, put, ...)                                                             \
    nb_text_commit(text, put(nb_text_reserve(text, NB_MAX_NUMBER_LENGTH), __VA_ARGS__))

/* Appends a JSON string. Bytes that are not UTF-8 become U+FFFD. */
void nb_text_append_quoted(GString *text, const char *string);
