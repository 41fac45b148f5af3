/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A result as rows of CSV that a spreadsheet opens without running any of it. */
#pragma once

#include "meta/result.h"

/* The summary's columns depend on the classes, which end in NULL. With the line's end. */
char *nb_export_csv_header(GstNbDetail detail, const char *const *classes);

/* For the summary a row for each region, or for a frame that has none; otherwise a row for each
 * examined sample, so perhaps no row at all. `source` may be NULL. */
GString *nb_export_csv_rows(GstNbResult *result, GstNbDetail detail, const char *source);
