/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's record: a line of JSON, or rows of CSV that a spreadsheet opens without running any. */
#pragma once

#include "meta/result.h"

typedef enum NbExportFormat {
    NB_EXPORT_JSONL,
    NB_EXPORT_CSV,
} NbExportFormat;

/* The summary's columns depend on the classes, which end in NULL. With the line's end. */
char *nb_export_csv_header(GstNbDetail detail, const char *const *classes);

/* A summary in CSV has a row for each region, or for a frame that has none; other CSV has a row for
 * each examined sample. NULL if that makes no row, and with an error if the memory that is left
 * could not hold the record. `source` may be NULL. */
GstBuffer *nb_export_record(GstNbResult *result, NbExportFormat format, GstNbDetail detail,
                            const char *source, GError **error);
