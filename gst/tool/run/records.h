/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where results go: standard output or a file, record by record. */
#pragma once

#include <glib.h>

/* Start from {.path = ...}; NULL and "-" are standard output. A file is not touched before its
 * first record, so a run that fails to start leaves earlier results alone. */
typedef struct NbRecords {
    const char *path; /* Borrowed. */
    gboolean is_open, may_stall;
    int fd;
} NbRecords;

/* Writes at once. After nb_interrupted(), a reader that takes nothing for a second is a failure. */
gboolean nb_records_write(NbRecords *records, const char *text, gsize size, GError **error);

/* Reports what could not be written. Call it whatever has failed; `error` may then be NULL. */
gboolean nb_records_close(NbRecords *records, GError **error);
