/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which samples stay in one fold, so that none is checked against its near twin. */
#pragma once

#include "tool/sources/batch.h"

/* Merges the dataset's groups, which are regions, into those of whole pictures, and then into those
 * of the files whose paths give the same match of `pattern`, which may be NULL. A class that would
 * be left with one group keeps the finer ones. `origins` is by sample, and `files` holds NbMedia.
 */
gboolean nb_merge_groups(NbDataset *dataset, const NbOrigin *origins, const GPtrArray *files,
                         const char *pattern, GError **error);

/* A pattern for 2026-03-01 and 20260301. */
#define NB_DATE_PATTERN "(?<!\\d)20\\d\\d-?[01]\\d-?[0-3]\\d"

/* Whether every path has such a date, and no day has half of the files. */
gboolean nb_files_span_days(const GPtrArray *files);

/* Fails with NB_ERROR_USAGE on what is no regular expression. */
gboolean nb_check_group_pattern(const char *pattern, GError **error);
