/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results to standard output, checked; messages to standard error. Any thread may call these. */
#pragma once

#include <glib.h>

/* Buffered. A failure is remembered for nb_print_flush(), which ends every program. */
void nb_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Call it after each record of a long output. Fails if anything so far could not be written. */
gboolean nb_print_flush(GError **error);

/* One line on standard error, after "nbclassify: ". It takes the place of any progress line.
 * Control characters other than line breaks and tabs are replaced. */
void nb_message(const char *format, ...) G_GNUC_PRINTF(1, 2);
